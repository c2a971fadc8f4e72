"""The regressions that a study fits: its two models, each counting seats and counting directors."""

from dataclasses import dataclass
from typing import Literal, get_args

Unit = Literal["seat", "director"]
ModelName = Literal["partial", "full"]


@dataclass(frozen=True)
class StudyModel:
    holds: tuple[str, ...]  # the lists under [regression] that it takes
    question: str


MODELS: dict[ModelName, StudyModel] = {
    "partial": StudyModel(
        ("director",),
        "whether a kind of firm has busier directors than would be expected without knowing the firm",
    ),
    "full": StudyModel(
        ("director", "firm", "controls", "absorb"),
        "whether anything is left once the firms' terms and the controls are held equal too",
    ),
}
UNITS: tuple[Unit, ...] = get_args(Unit)
COUNTING: dict[Unit, str] = {"seat": "counting seats", "director": "counting directors"}
