"""The regressions that a study fits: its two models, each counting seats and counting directors."""

from dataclasses import dataclass
from typing import Literal, get_args

Unit = Literal["seat", "director"]
ModelName = Literal["partial", "full"]


@dataclass(frozen=True)
class StudyModel:
    holds: tuple[str, ...]  # the lists under [regression] that it takes
    predictors: str  # those terms in words, to follow "than"
    question: str


MODELS: dict[ModelName, StudyModel] = {
    "partial": StudyModel(
        ("director",),
        "their own traits",
        "whether a kind of firm has busier directors than their own traits suggest",
    ),
    "full": StudyModel(
        ("director", "firm", "controls", "absorb"),
        "their own and their firms' traits",
        "whether the firms' features, which it already holds one by one, add anything in combination",
    ),
}
UNITS: tuple[Unit, ...] = get_args(Unit)
COUNTING: dict[Unit, str] = {"seat": "counting seats", "director": "counting directors"}
