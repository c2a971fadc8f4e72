"""The study file: what it may hold, its defaults, and its errors in plain words."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StrictBool,
    StrictInt,
    ValidationError,
    model_validator,
)

from toolkit.cluster.consensus import ConsensusMethod, KRule
from toolkit.cluster.mixture.structures import structures_named
from toolkit.cluster.plan import THESIS_INPUTS, Plan
from toolkit.cluster.profiles import Wording
from toolkit.core.errors import InputError, suggestion
from toolkit.io import formats
from toolkit.io.settings import DataSettings
from toolkit.io.spelling import shell_word
from toolkit.regression.families import Family

Unit = Literal["seat", "director"]
Model = Literal["partial", "full"]

MOST_K = 200
MOST_FEATURES = 100
QUICK_STARTS = 20

Count = Annotated[StrictInt, Field(ge=1, le=100_000)]
CountOrOff = Annotated[StrictInt, Field(ge=0, le=100_000)]
K = Annotated[StrictInt, Field(ge=2, le=MOST_K)]
Terms = Annotated[tuple[str, ...], AfterValidator(lambda terms: tuple(dict.fromkeys(terms)))]


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class _OverK(_Table):
    min_k: K = 2
    max_k: K

    @property
    def k(self) -> tuple[int, ...]:
        return tuple(range(self.min_k, self.max_k + 1))

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.min_k > self.max_k:
            raise ValueError(f"min_k is {self.min_k}, above max_k, which is {self.max_k}")
        return self


class Clustering(_OverK):
    features: Terms = Field(min_length=1, max_length=MOST_FEATURES)
    max_k: K = 35
    restarts: Count = 500
    permutations: Count = 500
    scaling: Literal["zscore", "range", "robust", "none"] = "zscore"
    measure: str = "euclidean"
    measure_options: dict[str, Any] = {}
    covariance: str = "full"


class Combining(_OverK):
    max_k: K = 10
    method: ConsensusMethod = "mcla"
    inputs: Terms = THESIS_INPUTS
    rule: KRule = "simplest"


class Regression(_Table):
    director: Terms = ()
    firm: Terms | None = None  # None takes the clustering features
    controls: Terms = ()
    family: Family = "poisson"
    shift: Literal[0, 1] = 0


class Headline(_Table):
    """The one table on which the report's answer rests, named before the results are seen."""

    sample: str | None = None  # None takes the first
    unit: Unit = "seat"
    model: Model = "full"


class Checks(_Table):
    shuffles: CountOrOff = 19
    placebo_draws: CountOrOff = 200
    resamples: CountOrOff = 100
    robustness: StrictBool = True


class Settings(_Table):
    title: str = "Directors, their firms and the seats they hold"
    seed: Annotated[StrictInt, Field(ge=0)] = 0
    synthetic: StrictBool = False
    source: str = ""
    data: DataSettings = DataSettings.model_validate({})
    samples: Annotated[dict[str, dict[str, Any]], Field(min_length=1)] | None = None  # None takes the thesis's
    clustering: Clustering
    consensus: Combining = Combining()
    regression: Regression = Regression()
    headline: Headline = Headline()
    checks: Checks = Checks()
    labels: dict[str, str] = {}
    traits: dict[str, tuple[str, str]] = {}

    @property
    def plan(self) -> Plan:
        from toolkit.measures.choice import measure

        clustering = self.clustering
        return Plan(
            k=clustering.k,
            restarts=clustering.restarts,
            permutations=clustering.permutations,
            scaling=clustering.scaling,
            measure=measure(clustering.measure, **clustering.measure_options),
            covariance=clustering.covariance,
            inputs=self.consensus.inputs,
            consensus_method=self.consensus.method,
            consensus_k=self.consensus.k,
            consensus_rule=self.consensus.rule,
        )

    @property
    def wording(self) -> Wording:
        return Wording(self.labels, self.traits)

    def terms(self, model: Model) -> list[str]:
        regression = self.regression
        firm = self.clustering.features if regression.firm is None else regression.firm
        return list(dict.fromkeys(regression.director + (firm + regression.controls if model == "full" else ())))

    def changed(self, **changes: Any) -> "Settings":
        """A copy with some settings replaced: ``changed(seed=1, clustering={"restarts": 50})``."""
        values = self.model_dump()
        for name, change in changes.items():
            values[name] = {**values[name], **change} if isinstance(getattr(self, name, None), BaseModel) else change
        return settings_from(values)

    def quick(self) -> "Settings":
        """Few starts, a short range of k and few draws: for a first look."""
        plan, checks = self.plan.lighter(QUICK_STARTS), self.checks
        return self.changed(
            clustering={"max_k": max(plan.k), "restarts": plan.restarts, "permutations": plan.permutations},
            checks={"placebo_draws": min(checks.placebo_draws, 40), "resamples": min(checks.resamples, 20)},
        )


def read_settings(path: Path) -> Settings:
    if path.suffix.lower() in (".csv", ".tsv", *formats.WORKBOOKS, *formats.LABELLED, *formats.PARQUET):
        raise InputError(
            f"{path} is a table, not a study file. Draft one with: boardlens init my-study --from {shell_word(path)}"
        )
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name the study file, such as {path / 'study.toml'}.")
        text = path.read_text(encoding="utf-8-sig")
        values = tomllib.loads(text)
    except OSError as error:
        raise InputError(f"Cannot read the study file {path}: {error.strerror}. Check the path.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. A study file is TOML; save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}. {_toml_remedy(text, str(error))}") from error
    return settings_from(values, str(path))


def _toml_remedy(text: str, problem: str) -> str:
    place = re.search(r"at line (\d+)", problem)
    line = text.split("\n")[int(place[1]) - 1] if place else ""
    shown = f"The line is: {line.strip()[:200]}\n" if line.strip() else ""
    if "overwrite" in problem or "twice" in problem:
        return f"{shown}Give each setting and each [table] only once."
    if "\u00a0" in line:
        return f"{shown}It has a no-break space, as text copied from a web page does. Type its spaces again."
    return (
        f"{shown}Write each setting as name = value. Put text, and names with spaces or accents, in straight quotes; "
        "write paths with forward slashes, and true and false in lower case."
    )


def settings_from(values: Mapping[str, Any], origin: str = "The settings") -> Settings:
    try:
        settings = Settings.model_validate(values)
        _check_names(settings)
    except ValidationError as error:
        problems = error.errors()
        # A mistyped name also leaves the right one missing; the typing error is the one to report.
        mistyped = [problem for problem in problems if problem["type"] == "extra_forbidden"]
        raise InputError(f"{origin}: {' '.join(map(_explained, mistyped or problems[:1]))}") from None
    except InputError as error:
        raise InputError(f"{origin}: {error}") from None
    return settings


def _check_names(settings: Settings) -> None:
    """Names that the steps know better than this file does are checked now, and not minutes into a run."""
    if settings.clustering.measure == "precomputed":
        raise InputError("A study computes its own distances, so its measure cannot be 'precomputed'.")
    structures_named(settings.plan.covariance)


def _explained(problem: Mapping[str, Any]) -> str:
    *tables, name = [part for part in problem["loc"] if isinstance(part, str)] or ["settings"]
    where = f" in [{'.'.join(tables)}]" if tables else ""
    if problem["type"] == "extra_forbidden":
        table: Any = Settings
        for part in tables:
            annotation = table.model_fields[part].annotation
            table = (get_args(annotation) or [annotation])[0]
        return f"There is no setting {name!r}{where}. {suggestion(name, table.model_fields)}"
    if problem["type"] == "missing":  # the features are the only setting without a default
        return 'The features are missing. List them under [clustering], such as features = ["size", "age"].'
    if problem["type"] == "int_type" and str(problem["input"]).isdecimal():
        return f"{name!r}{where} cannot be {problem['input']!r}. Write the number without quotes."
    reason = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should").replace("tuple", "list")
    value = "" if isinstance(problem["input"], dict) else f" cannot be {problem['input']!r}"
    return f"{name!r}{where}{value}: {reason}."
