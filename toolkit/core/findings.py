"""What a check concluded, as data, and the one function that puts it in words."""

from dataclasses import dataclass, field
from string import Formatter
from typing import Any, Literal

from toolkit.core.display import counted, number, p_clause
from toolkit.core.errors import listed

Outcome = Literal["found", "not found", "not testable"]


@dataclass(frozen=True)
class Claim:
    """Something that a check can test, with a sentence for each outcome. It is declared beside its check.

    A sentence is a format string over the finding's figures. Beside Python's own formats, ``{p:p}`` gives "p = 0.032",
    ``{gap:signed}`` "+0.15", ``{names:list}`` "a, b and c", ``{n:count firm}`` "3 firms" and ``{names:list cluster}``
    "clusters 1 and 3".
    """

    found: str
    not_found: str
    not_testable: str


@dataclass(frozen=True)
class Finding:
    """The outcome of one check. ``str(finding)`` is its sentence.

    Attributes
    ----------
    claim : Claim
        What was tested.
    outcome : {"found", "not found", "not testable"}
        What came of it.
    figures : dict
        The numbers and names on which the outcome rests.
    """

    claim: Claim
    outcome: Outcome
    figures: dict[str, Any] = field(default_factory=dict)

    @property
    def found(self) -> bool:
        return self.outcome == "found"

    @property
    def testable(self) -> bool:
        return self.outcome != "not testable"

    def __str__(self) -> str:
        sentence = getattr(self.claim, self.outcome.replace(" ", "_"))
        return _Sentences().format(sentence, **self.figures)


class _Sentences(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        match format_spec.split(maxsplit=1):
            case ["p"]:
                return p_clause(value)
            case ["signed"]:
                return f"+{number(value, 2)}" if round(value, 2) > 0 else number(value, 2)
            case ["count", noun]:
                return counted(value, noun)
            case ["list"]:
                return listed(value, 10)
            case ["list", noun]:
                return f"{noun if len(value) == 1 else noun + 's'} {listed(value, 10)}"
        return format(value, format_spec)
