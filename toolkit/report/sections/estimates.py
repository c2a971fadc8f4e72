"""The tables of regressions, gaps and placebos, laid out for a reader."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from toolkit.core.display import number
from toolkit.regression.model import CountFit
from toolkit.study.models import MODELS, ModelName, Unit
from toolkit.study.sample import Sample
from toolkit.study.study import Study

STARS = "*** p < 0.001, ** p < 0.01, * p < 0.05."
_ABSENT = {"constant": "constant", "collinear": "collinear"}


def side_by_side(study: Study, fits: Mapping[Any, CountFit], stacked: bool) -> pd.DataFrame:
    """A column for each fit. `stacked` puts each error in a row under its coefficient, as journals do."""
    rows: list[Any] = []
    labels = []
    for name in _terms(fits):
        cells = [_estimate(fit, name) for fit in fits.values()]
        rows += list(zip(*cells, strict=True)) if stacked else [[" ".join(cell).strip() for cell in cells]]
        labels += [study.settings.wording.title(name), *[""] * stacked]
    rows += [
        [f"{len(fit.predicted):,}" for fit in fits.values()],
        [number(fit.log_likelihood, 0) for fit in fits.values()],
    ]
    labels += ["Seats", "Log-likelihood"]
    return pd.DataFrame(rows, index=pd.Index(labels, name="term"), columns=pd.Index(list(fits)))


def side_by_side_numbers(study: Study, fits: Mapping[Any, CountFit]) -> pd.DataFrame:
    """The same layout for a spreadsheet, with rows for each term's coefficient, error and p."""
    statistics = {"coef": "coefficient", "se": "std. error", "p": "p-value"}
    columns = {key: fit.table.reindex(_terms(fits))[list(statistics)].stack() for key, fit in fits.items()}
    table = pd.DataFrame(columns).rename(statistics, level=1).rename(study.settings.wording.title, level=0)
    return table.rename_axis(["term", "statistic"])


def placebo_rates(sample: Sample, unit: Unit) -> pd.DataFrame:
    """How often each test rejected at 5% when there was nothing to find, in percent."""
    names = {"A": "A: directors shuffled", "B": "B: firms shuffled"}
    rates = {f"{model.title()} model": sample.placebo(model, unit).rates.rename(names) for model in MODELS}
    table = 100 * pd.concat(rates, names=["model", "placebo"])[["gap_test", "t_test", "any_adjusted"]]
    return table.set_axis(["gap test, %", "plain t-test, %", "any adjusted p, %"], axis=1)


def gaps_with_placebos(study: Study, sample: Sample, model: ModelName, unit: Unit) -> pd.DataFrame:
    """The comparison, with each cluster's false-alarm rates beside its test."""
    table = sample.gaps(model, unit).set_axis(sample.profiles.titles.index)
    if study.has_placebos(sample):
        rates = sample.placebo(model, unit).by_cluster["gap_test"].unstack("placebo")
        table = table.drop(columns=["firms", "se"]).join(
            rates.map("{:.1%}".format, na_action="ignore").add_prefix("placebo ")
        )
    return table


def _terms(fits: Mapping[Any, CountFit]) -> list[str]:
    longest_first = sorted(fits.values(), key=lambda fit: -len(fit.table))
    return list(dict.fromkeys(name for fit in longest_first for name in fit.table.index))


def _estimate(fit: CountFit, name: str) -> tuple[str, str]:
    if name not in fit.table.index:
        return "", ""
    row = fit.table.loc[name]
    if pd.isna(row["coef"]):
        return _ABSENT.get(fit.dropped.get(name, ""), "no estimate"), ""
    stars = "*" * sum(row["p"] < level for level in (0.05, 0.01, 0.001))
    decimals = 3 if not row["se"] < 0.005 else 4 if row["se"] >= 0.0005 else None
    return number(row["coef"], decimals) + stars, f"({number(row['se'], decimals)})"
