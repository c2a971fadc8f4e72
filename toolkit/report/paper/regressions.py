"""Regressions side by side, as journals print them."""

import re
from collections.abc import Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from toolkit.core.display import capitalised, number, phrase
from toolkit.core.errors import InputError, check_choice, listed
from toolkit.regression.families import FAMILIES
from toolkit.regression.result import CountFit
from toolkit.report.paper.files import write_table
from toolkit.report.paper.layout import PaperTable

STARS = (0.05, 0.01, 0.001)
_STATISTICS = {"coef": "coefficient", "se": "std. error", "z": "z", "p": "p-value"}


class _Cell(NamedTuple):
    text: str
    value: Any = np.nan


def regression_table(
    fits: Sequence[CountFit] | Mapping[Any, CountFit],
    folder: str | Path | None = None,
    *,
    stars: Sequence[float] = STARS,
    beneath: Literal["se", "z"] = "se",
    name: str = "regressions",
    title: str = "Regressions",
) -> PaperTable:
    """Set regressions side by side, as journals print them.

    Absorbed effects show as "Yes" or "No", above the counts of rows and of the groups by which errors are clustered.

    Parameters
    ----------
    fits : list or dict of CountFit
        A column for each. A list is numbered; a dict's keys are the headings, and tuples give several levels.
    folder : str or Path, optional
        Where to write the table as NAME.csv, NAME.xlsx, NAME.docx and NAME.tex.
    stars : sequence of float
        Up to three levels. A coefficient gets a star for each that its p is below: ``(0.1, 0.05, 0.01)``, say.
    beneath : {"se", "z"}
        What stands in brackets under a coefficient.
    name, title : str
        The name of its files, and its caption.

    Returns
    -------
    PaperTable
        It shows in a notebook, and `write_paper` takes it with other tables.

    Examples
    --------
    >>> import pandas as pd
    >>> import toolkit as tk
    >>> directors = pd.DataFrame({"seats": [1, 1, 2, 4, 3, 5], "chair": [0, 0, 0, 0, 1, 1]})
    >>> fits = [tk.count_model(formula, directors) for formula in ("seats ~ 1", "seats ~ chair")]
    >>> tk.regression_table(fits, stars=(0.1, 0.05, 0.01)).shown.loc["Intercept"].tolist()
    ['0.981***', '0.693**']
    """
    check_choice("statistic beneath", beneath, ("se", "z"))
    named, levels = _named(fits), _levels(stars)
    models = list(named.values())
    terms = list(dict.fromkeys(term for fit in models for term in fit.table.index))
    titles = [next(fit for fit in models if term in fit.table.index).title(term) for term in terms]
    rows: list[tuple[_Cell, ...]] = []
    labels = []
    estimated = [(fit.table[list(_STATISTICS)].to_dict("index"), fit.dropped) for fit in models]
    for term, label in zip(terms, titles, strict=True):
        cells = (_estimate(own.get(term), dropped.get(term), levels, beneath) for own, dropped in estimated)
        rows += zip(*cells, strict=True)
        labels += [label, ""]
    foot = _closing_rows(models)
    columns = pd.Index(list(named))
    index = pd.Index([*labels, *foot], name="term")
    shown, behind = (
        pd.DataFrame([[cell[part] for cell in row] for row in [*rows, *foot.values()]], index, columns)
        for part in (0, 1)
    )
    statistics = {column: label for column, label in _STATISTICS.items() if column in ("coef", "se", beneath, "p")}
    estimates = np.column_stack([fit.table.reindex(terms)[list(statistics)].to_numpy(float).ravel() for fit in models])
    numbers = pd.DataFrame(estimates, pd.MultiIndex.from_product([titles, statistics.values()]), columns)
    closing = {(label, "model"): [float(cell.value) for cell in row] for label, row in foot.items()}
    frame = pd.concat([numbers, pd.DataFrame(closing, columns).T.dropna(how="all")]).rename_axis(["term", "statistic"])
    table = PaperTable(name, title, frame, _note(models, levels, beneath), shown, behind, len(foot))
    if folder is not None:
        write_table(table, folder)
    return table


def _named(fits: Any) -> dict[Any, CountFit]:
    if isinstance(fits, CountFit):
        fits = [fits]
    if isinstance(fits, Sequence):
        fits = {f"({position})": fit for position, fit in enumerate(fits, start=1)}
    if not isinstance(fits, Mapping) or not fits or not all(isinstance(fit, CountFit) for fit in fits.values()):
        raise InputError("A regression table needs a list, or a dict by heading, of what count_model returns.")
    return dict(fits)


def _levels(stars: Any) -> list[float]:
    given: list[Any] = list(stars) if isinstance(stars, Sequence) else [None]
    if len(given) > 3 or not all(isinstance(level, Real) and 0 < float(level) < 1 for level in given):
        raise InputError(f"stars takes up to three levels between 0 and 1, such as (0.1, 0.05, 0.01), not {stars!r}.")
    return sorted(set(given), reverse=True)


def _estimate(
    row: Mapping[str, float] | None, why: str | None, levels: list[float], beneath: str
) -> tuple[_Cell, _Cell]:
    """A term's two cells. `row` is None if the fit does not hold the term, and `why` says why it has no estimate."""
    if row is None:
        return _Cell(""), _Cell("")
    coef, se, z, p = row.values()
    if pd.isna(coef):
        return _Cell(why or "no estimate"), _Cell("")
    # A term in small units, such as dollars, keeps two digits of its error.
    scale = abs(coef) if pd.isna(se) else se
    decimals = 3 if scale >= 0.005 else 4 if scale >= 0.0005 else None
    estimate = _Cell(number(coef, decimals) + "*" * sum(p < level for level in levels), coef)
    if pd.isna(se):
        return estimate, _Cell("(no error)")
    return estimate, _Cell(f"({number(z, 2)})", z) if beneath == "z" else _Cell(f"({number(se, decimals)})", se)


def _closing_rows(fits: list[CountFit]) -> dict[str, list[_Cell]]:
    """What sets the fits apart, and then their sizes and how well they fit."""
    rows = {}
    for label, described in (("Outcome", _outcome), ("Family", _family), ("Errors", _errors)):
        if len(set(map(described, fits))) > 1:
            rows[label] = [_Cell(capitalised(described(fit))) for fit in fits]
    effects = [{frozenset(effect.split(":")): fit.title(effect) for effect in fit.specification.absorb} for fit in fits]
    for effect, label in {effect: label for own in effects for effect, label in own.items()}.items():
        words = re.sub(r"(?<=\w) (ID|code)\b", "", label)  # the effects are of firms, not of their identifiers
        rows[f"{words} effects"] = [_Cell("Yes", True) if effect in own else _Cell("No", False) for own in effects]
    counts = [fit.counts for fit in fits]
    for noun in dict.fromkeys(noun for own in counts for noun in own):
        rows[capitalised(noun)] = [_Cell(number(own[noun]), own[noun]) if noun in own else _Cell("") for own in counts]
    rows["Log-likelihood"] = [_Cell(number(fit.log_likelihood, 1), fit.log_likelihood) for fit in fits]
    rows["Pseudo-R²"] = [_Cell(number(fit.pseudo_r2, 3), fit.pseudo_r2) for fit in fits]
    return rows


def _note(fits: list[CountFit], levels: list[float], beneath: str) -> str:
    outcomes, families, errors = ({described(fit) for fit in fits} for described in (_outcome, _family, _errors))
    model = f"{capitalised(families.pop())} regression" if len(families) == 1 else "Regression"
    sentences = [f"{model} of {outcomes.pop()}." if len(outcomes) == 1 else f"{model}s."]
    brackets = "Standard errors" if beneath == "se" else "z-statistics"
    sentences.append(f"{brackets} are in brackets{f'; errors are {errors.pop()}' if len(errors) == 1 else ''}.")
    if any((fit.table["coef"].notna() & fit.table["se"].isna()).any() for fit in fits):
        sentences.append("A term that rests on too few independent units has no error.")
    if levels:
        key = [f"{'*' * count} p < {level:g}" for count, level in enumerate(levels, start=1)]
        sentences.append(f"{', '.join(reversed(key))}.")
    return " ".join(sentences)


def _outcome(fit: CountFit) -> str:
    return phrase(fit.outcome, fit.labels) + (f" − {fit.shift}" if fit.shift else "")


def _family(fit: CountFit) -> str:
    return FAMILIES[fit.family]


def _errors(fit: CountFit) -> str:
    groups = [phrase(column.removesuffix("_id"), fit.labels) for column in fit.specification.error_groups]
    return f"clustered by {listed(groups)}" if groups else "model-based"
