"""The a, b, c, d explorer: flip the attributes of two objects, and watch every matching coefficient."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from markupsafe import Markup

from toolkit.core.display import heading, number
from toolkit.core.errors import InputError
from toolkit.measures.catalogue import MEASURES
from toolkit.measures.matching import Counts, count_matches
from toolkit.report.page.switch import MOST_PANELS, Switch
from toolkit.report.page.view import Control

_ATTRIBUTES = ("Family firm", "Government-linked", "Founder-managed", "In the index", "Foreign business")
_MOST_ATTRIBUTES = (MOST_PANELS.bit_length() - 1) // 2
_OPENING = ((1, 1), (1, 0), (0, 1), (0, 0), (0, 0))  # every count starts above zero

_COUNTS = Markup(
    '<div class="table" role="group" aria-label="Counts" tabindex="0"><table>'
    "<thead><tr><th></th><th>{second}: yes</th><th>{second}: no</th></tr></thead><tbody>"
    "<tr><th>{first}: yes</th><td>a = {0}</td><td>b = {1}</td></tr>"
    "<tr><th>{first}: no</th><td>c = {2}</td><td>d = {3}</td></tr></tbody></table></div>"
)
_COEFFICIENTS = Markup(
    '<div class="table coefficients" role="group" aria-label="Coefficients" tabindex="0"><table><thead><tr>'
    '<th class="text">Coefficient</th><th>Value</th><th class="bar">−1 to 1</th><th class="text">Formula</th>'
    "</tr></thead><tbody>{}</tbody></table></div>"
)
_ROW = Markup(
    '<tr><th>{}</th><td>{}</td><td class="bar"><i style="--v:{:z.2f}"></i></td><td class="text long">{}</td></tr>'
)
_KEY = Markup(
    '<p class="caption">p = a + b + c + d, and R = √((a + b)(a + c)(d + b)(d + c)). '
    "Where a formula would divide by zero, the value is the one that Stata gives.</p>"
)


def match_explorer(attributes: Sequence[str] = _ATTRIBUTES, objects: Sequence[str] = ("Firm A", "Firm B")) -> Switch:
    """A yes-or-no control for each attribute of each of two objects, over their counts and coefficients.

    Parameters
    ----------
    attributes : list of str
        The names of one to five yes-or-no attributes.
    objects : pair of str
        The names of the two objects.

    Returns
    -------
    Switch
        Shows itself as the last line of a cell.

    Examples
    --------
    >>> import toolkit as tk
    >>> explorer = tk.match_explorer(["Listed", "Family firm"], ["Acme", "Brill"])
    >>> explorer.describe(explorer.start)
    'Acme: Listed: Yes, Brill: Listed: Yes, Acme: Family firm: Yes, Brill: Family firm: No'
    """
    if isinstance(attributes, str) or not 1 <= len(attributes) <= _MOST_ATTRIBUTES:
        raise InputError(f"The explorer takes a list of 1 to {_MOST_ATTRIBUTES} attributes, not {attributes!r}.")
    if isinstance(objects, str) or len(objects) != 2:
        raise InputError(f"The explorer compares two objects, so it takes two names, not {objects!r}.")
    controls = tuple(
        Control(f"{side}{i}", f"{name}: {attribute}", ("No", "Yes"), (0, 1), start)
        for i, attribute in enumerate(attributes)
        for side, name, start in zip("ab", objects, _OPENING[i], strict=True)
    )

    @cache
    def panel(*counts: int) -> list[Markup]:
        return [_COUNTS.format(*counts, first=objects[0], second=objects[1]) + _coefficients(counts), _KEY]

    def draw(**flags: int) -> list[Markup]:
        first, second = np.array([flags[control.name] for control in controls], dtype=float).reshape(-1, 2).T
        return panel(*(int(count.item()) for count in count_matches(first[None], second[None])))

    return Switch(draw, controls, paired=True)


def _coefficients(counts: Sequence[int]) -> Markup:
    rows = []
    for name, definition in MEASURES.items():
        if definition.of_counts:
            value = float(definition.of_counts(Counts(*np.array(counts, dtype=float))))
            rows.append(_ROW.format(heading(name), number(value, 3), value, definition.formula))
    return _COEFFICIENTS.format(Markup().join(rows))
