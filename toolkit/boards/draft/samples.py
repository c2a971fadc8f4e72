"""The samples of outside and independent directors that a table's roles allow."""

import re
from typing import Any

import pandas as pd
from pandas.api.types import is_numeric_dtype

from toolkit.io.names import folded, words

_FLAGS = {
    "outside": {"executive|exec|ed|inside|insider|employee": 0, "ned|nonexecutive|nonexec|outside|outsider": 1},
    "independent": {"independent|independence|indep|ind": 1},
}
_ABOUT_ROLES = re.compile("role|position|type|class|status|title|independ|categor")
_INDEPENDENT = re.compile(r"(?<!non.)(?<!not.)\bindep|^i(-ned)?$|(?<!非)[獨独]立")
_OUTSIDE = re.compile(r"\bnon.?exec|\bned\b|outside|linked|gr[ae]y|^l$")
_EXECUTIVE = re.compile(r"exec|\b(c[efot]o|ed?|md|vp)\b|chief|manag|president|inside|employee")


def role_samples(seats: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """A 0/1 column is trusted before a column of titles."""
    samples: dict[str, dict[str, Any]] = {}
    for name, column in seats.items():
        if is_numeric_dtype(column) and set(column.dropna().unique()) == {0, 1}:
            for sample, patterns in _FLAGS.items():
                for pattern, value in patterns.items():
                    if re.fullmatch(f"(is)?({pattern})(director|dir|flag|dummy)?", "".join(words(str(name)))):
                        samples.setdefault(sample, {str(name): value})
    for name, column in seats.items():
        if is_numeric_dtype(column):
            continue
        roles = {role: folded(role) for role in sorted(map(str, column.dropna().unique()))}
        independent = [role for role, text in roles.items() if _INDEPENDENT.search(text)]
        outside = [role for role, text in roles.items() if role in independent or _OUTSIDE.search(text)]
        if not _ABOUT_ROLES.search(str(name).lower()) and not column.isin(outside).mean() > 0.2:
            continue
        if executive := {role for role, text in roles.items() if _EXECUTIVE.search(text)} - set(outside):
            outside = [role for role in roles if role not in executive]
        for sample, values in (("outside", outside), ("independent", independent)):
            if 0 < len(values) < len(roles):
                samples.setdefault(sample, {str(name): values})
    if samples.get("outside") == samples.get("independent"):
        samples.pop("outside", None)
    return {name: samples[name] for name in _FLAGS if name in samples}
