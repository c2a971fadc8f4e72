"""What every section of a report is given."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from markupsafe import Markup

from toolkit.core.display import heading
from toolkit.report.page.linked import Linked
from toolkit.report.page.switch import Switch, switch
from toolkit.report.page.view import Control
from toolkit.study.models import COUNTING, UNITS, Unit
from toolkit.study.sample import Sample
from toolkit.study.study import Study


@dataclass(frozen=True, eq=False)
class Report:
    study: Study
    images: Mapping[str, Markup]  # by `image_name`

    @cached_property
    def by_sample(self) -> Linked:
        """The page's one sample control. It opens on the sample on which the answer rests."""
        names, samples = list(self.study.samples), tuple(self.study.samples.values())
        titles = [heading(name) for name in names]
        labels = titles if len(set(titles)) == len(names) else names
        return Linked(Control("sample", "Sample", tuple(labels), samples, names.index(self.study.main.name)))

    def by_unit(self, draw: Callable[[Sample, Unit], Any]) -> Switch:
        units = {heading(COUNTING[unit]): unit for unit in UNITS}
        control = switch(lambda unit: self.by_sample(lambda sample: draw(sample, unit)), unit=units)
        return control.starting_at(unit=self.study.settings.headline.unit)

    def main_only(self, *content: Any) -> Markup:
        """Content that exists for one sample, and must not pass for another's."""
        main = self.study.main
        return self.by_sample(
            lambda sample: content if sample is main else f"This is run for the sample “{main.name}”."
        )

    def image(self, sample: Sample, figure: str) -> Markup | None:
        return self.images.get(image_name(sample, figure))


def image_name(sample: Sample, figure: str) -> str:
    return f"{figure} of {sample.name}"


def bullets(sentences: Iterable[str]) -> Markup | None:
    items = Markup().join(map(Markup("<li>{}</li>").format, sentences))
    return Markup("<ul>{}</ul>").format(items) if items else None


def names_of(sample: Sample) -> dict[int, str]:
    return sample.profiles.names.to_dict()
