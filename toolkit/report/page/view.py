"""Controls, and the panel that each choice of their options draws."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

from markupsafe import Markup

from toolkit.core.errors import InputError, check_choice
from toolkit.report.page.blocks import box, to_blocks

Choice = tuple[int, ...]  # the position of the chosen option of each control


@dataclass(frozen=True)
class Control:
    name: str
    title: str
    labels: tuple[str, ...]
    values: tuple[Any, ...]
    start: int = 0


@dataclass(frozen=True, eq=False, repr=False)
class View:
    draw: Callable[..., Any]
    controls: tuple[Control, ...]
    paired: bool = False  # lays the controls out in two columns

    @property
    def start(self) -> Choice:
        return tuple(control.start for control in self.controls)

    def starting_at(self, **values: Any) -> Self:
        """The same switch, opening on these values and not on the first of each control."""
        controls = {control.name: control for control in self.controls}
        for name, value in values.items():
            check_choice("control", name, controls)
            check_choice(name, value, controls[name].values)
            controls[name] = replace(controls[name], start=controls[name].values.index(value))
        return replace(self, controls=tuple(controls.values()))

    def panel(self, choice: Choice) -> list[Markup]:
        """The blocks of one panel. Data that does not suit the choice gives a message; other errors are raised."""
        import matplotlib.pyplot as plt

        values = {control.name: control.values[i] for control, i in zip(self.controls, choice, strict=True)}
        open_before = set(plt.get_fignums())
        try:
            try:
                content = self.draw(**values)
            except InputError as error:
                content = box("note", str(error), title="Not available for this choice")
            return to_blocks(content)
        except Exception as error:
            error.add_note(f"While drawing the panel for {self.describe(choice)}.")
            raise
        finally:
            # A figure left open would turn up under the next cell.
            for stray in set(plt.get_fignums()) - open_before:
                plt.close(stray)

    def describe(self, choice: Choice) -> str:
        return ", ".join(f"{c.title}: {c.labels[i]}" for c, i in zip(self.controls, choice, strict=True))
