"""The study file: what it may hold, its defaults, and its errors in plain words."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, get_args, get_origin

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

from toolkit.boards.settings import DataSettings
from toolkit.cluster.consensus import ConsensusMethod, KRule
from toolkit.cluster.mixture.structures import structures_named
from toolkit.cluster.plan import NULL_DRAWS, RESAMPLES, Plan
from toolkit.cluster.profiles import Wording
from toolkit.core.errors import InputError, check_choice, suggestion
from toolkit.measures.catalogue import MEASURES
from toolkit.regression.families import Family
from toolkit.study.models import MODELS, ModelName, Unit

MOST_K = 200
MOST_FEATURES = 100
QUICK_STARTS = 20
_THESIS = Plan()

Count = Annotated[StrictInt, Field(ge=1, le=100_000)]
CountOrOff = Annotated[StrictInt, Field(ge=0, le=100_000)]
K = Annotated[StrictInt, Field(ge=2, le=MOST_K)]
Terms = Annotated[tuple[str, ...], AfterValidator(lambda terms: tuple(dict.fromkeys(terms)))]


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class _OverK(_Table):
    min_k: K = min(_THESIS.k)
    max_k: K

    @property
    def k(self) -> tuple[int, ...]:
        return tuple(range(self.min_k, self.max_k + 1))

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.min_k > self.max_k:
            raise ValueError(f"min_k is {self.min_k}, above max_k, which is {self.max_k}")
        return self


class ClusteringSettings(_OverK):
    features: Terms = Field(min_length=1, max_length=MOST_FEATURES)
    max_k: K = max(_THESIS.k)
    restarts: Count = _THESIS.restarts
    permutations: Count = _THESIS.permutations
    scaling: str = _THESIS.scaling
    scale_within_years: StrictBool = True
    measure: str = _THESIS.measure
    measure_options: dict[str, Any] = {}
    covariance: str = _THESIS.covariance


class ConsensusSettings(_OverK):
    max_k: K = max(_THESIS.consensus_k)
    method: ConsensusMethod = _THESIS.consensus_method
    inputs: Terms = _THESIS.inputs
    rule: KRule = _THESIS.consensus_rule


class RegressionSettings(_Table):
    director: Terms = ()
    firm: Terms | None = None  # None takes the clustering features
    controls: Terms = ()
    absorb: Terms = ()  # in the full model
    family: Family = "poisson"
    shift: Literal[0, 1] = 0


class RungSettings(_Table):
    """One named specification of the ladder."""

    terms: Terms = ()
    absorb: Terms = ()


class ReportSettings(_Table):
    measures: Terms | None = None  # None takes those of the usual ones that suit the features
    busy: Annotated[StrictInt, Field(ge=2)] = 3  # seats, after Fich and Shivdasani's definition of a busy director


class TableSettings(_Table):
    stars: Annotated[tuple[Annotated[float, Field(gt=0, lt=1)], ...], Field(max_length=3)] = (0.05, 0.01, 0.001)
    beneath: Literal["se", "z"] = "se"


class HeadlineSettings(_Table):
    """The one table on which the report's answer rests."""

    sample: str | None = None  # None takes the first
    unit: Unit = "seat"
    model: ModelName = "full"


class CheckSettings(_Table):
    shuffles: CountOrOff = NULL_DRAWS
    placebo_draws: CountOrOff = 200
    resamples: CountOrOff = RESAMPLES
    robustness: StrictBool = True


class StudySettings(_Table):
    title: str = "Directors, their firms and the seats they hold"
    seed: Annotated[StrictInt, Field(ge=0)] = 0
    synthetic: StrictBool = False
    source: str = ""
    limits: Terms = ()  # of the data, for the report's list of how far to trust it
    data: DataSettings = DataSettings.model_validate({})
    columns: dict[str, str] = {}
    samples: Annotated[dict[str, dict[str, Any] | str], Field(min_length=1)] | None = None  # None takes the thesis's
    clustering: ClusteringSettings
    consensus: ConsensusSettings = ConsensusSettings()
    regression: RegressionSettings = RegressionSettings()
    ladder: Annotated[dict[str, RungSettings], Field(max_length=12)] = {}
    headline: HeadlineSettings = HeadlineSettings()
    checks: CheckSettings = CheckSettings()
    report: ReportSettings = ReportSettings()
    tables: TableSettings = TableSettings()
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

    def terms(self, model: ModelName) -> list[str]:
        lists = (getattr(self.regression, name) for name in MODELS[model].holds if name != "absorb")
        terms = (term for given in lists for term in (self.clustering.features if given is None else given))
        return list(dict.fromkeys(terms))

    def predictors(self, model: ModelName) -> str:
        """A model's terms in words, to stand between "than" and "predict"."""
        own = self.regression.director
        of_firms = set(self.terms(model)) - set(own) or self.absorbed(model)
        if of_firms:
            return "their own and their firms' traits" if own else "their firms' traits"
        return "their own traits" if own else "the market's averages"

    def absorbed(self, model: ModelName) -> tuple[str, ...]:
        return self.regression.absorb if "absorb" in MODELS[model].holds else ()

    def changed(self, **changes: Any) -> "StudySettings":
        """A copy with some settings replaced: ``changed(seed=1, clustering={"restarts": 50})``."""
        values = self.model_dump()
        for name, change in changes.items():
            values[name] = {**values[name], **change} if isinstance(getattr(self, name, None), BaseModel) else change
        return settings_from(values)

    def quick(self) -> "StudySettings":
        """Few starts, a short range of k and few draws: for a first look."""
        plan, checks = self.plan.lighter(QUICK_STARTS), self.checks
        return self.changed(
            clustering={"max_k": max(plan.k), "restarts": plan.restarts, "permutations": plan.permutations},
            checks={
                "shuffles": min(checks.shuffles, 19),
                "placebo_draws": min(checks.placebo_draws, 40),
                "resamples": min(checks.resamples, 20),
            },
        )


def settings_from(values: Mapping[str, Any], origin: str = "The settings") -> StudySettings:
    try:
        settings = StudySettings.model_validate(values)
        _check_names(settings)
    except ValidationError as error:
        problems = error.errors()
        # A mistyped name also leaves the right one missing; the typing error is the one to report.
        mistyped = [problem for problem in problems if problem["type"] == "extra_forbidden"]
        raise InputError(f"{origin}: {' '.join(map(_explained, mistyped or problems[:1]))}") from None
    except InputError as error:
        raise InputError(f"{origin}: {error}") from None
    return settings


def _check_names(settings: StudySettings) -> None:
    """Names that the steps know better than this file does are checked now, and not minutes into a run."""
    if settings.clustering.measure == "precomputed":
        raise InputError("A study computes its own distances, so its measure cannot be 'precomputed'.")
    for name in settings.report.measures or ():
        check_choice("measure for [report]", name, ["balanced", *MEASURES])
    structures_named(settings.plan.covariance)


def _explained(problem: Mapping[str, Any]) -> str:
    *tables, name = [part for part in problem["loc"] if isinstance(part, str)] or ["settings"]
    where = f" in [{'.'.join(tables)}]" if tables else ""
    if problem["type"] == "extra_forbidden":
        table: Any = StudySettings
        for part in tables:
            if get_origin(table) is dict:  # the part is a name of the user's
                table = get_args(table)[1]
            else:
                table = table.model_fields[part].annotation
                table = table if get_origin(table) in (None, dict) else get_args(table)[0]
        return f"There is no setting {name!r}{where}. {suggestion(name, table.model_fields)}"
    if problem["type"] == "missing":  # the features are the only setting without a default
        return 'The features are missing. List them under [clustering], such as features = ["size", "age"].'
    if problem["type"] == "int_type" and str(problem["input"]).isdecimal():
        return f"{name!r}{where} cannot be {problem['input']!r}. Write the number without quotes."
    reason = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should").replace("tuple", "list")
    value = "" if isinstance(problem["input"], dict) else f" cannot be {problem['input']!r}"
    return f"{name!r}{where}{value}: {reason}."
