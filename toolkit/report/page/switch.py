"""The one control: a widget in a live notebook, and radio buttons over ready-drawn panels everywhere else."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from hashlib import sha256
from itertools import product
from math import prod
from typing import Any

from markupsafe import Markup

from toolkit.core.display import heading, number
from toolkit.core.errors import InputError
from toolkit.report.page.blocks import for_notebook
from toolkit.report.page.live import reader_is_present
from toolkit.report.page.view import Choice, Control, View

MOST_PANELS = 1024


class Switch(View):
    """A view that shows itself, in a notebook or in a page. `switch` makes one."""

    def __html__(self) -> Markup:
        """Every panel, behind radio buttons.

        A form scopes the names of its buttons, and the rules look only at a block's own form. So nothing needs an id,
        and any number of switches, even equal or nested ones, can share a page.
        """
        shown_for: dict[tuple[int, Markup], list[Choice]] = defaultdict(list)
        choices = list(product(*(range(len(control.values)) for control in self.controls)))
        for choice in choices:
            for place, block in enumerate(self.panel(choice)):
                shown_for[place, block].append(choice)
        blocks = sorted(shown_for, key=lambda key: key[0])
        rules = "".join(_rule(i, shown_for[key], len(choices)) for i, key in enumerate(blocks))
        scope = "s" + sha256(rules.encode()).hexdigest()[:8]
        return Markup(
            '<div class="switch {}"><style>{}</style>\n<form class="controls{}" method="dialog">{}</form>\n{}</div>'
        ).format(
            scope,
            Markup(rules.replace("SCOPE", scope)),
            " paired" if self.paired else "",
            Markup().join(buttons(position, control) for position, control in enumerate(self.controls)),
            Markup().join(
                Markup('<div class="panel b{}">{}</div>\n').format(i, block) for i, (_, block) in enumerate(blocks)
            ),
        )

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> dict[str, Any]:
        try:
            return self._views()
        except NotImplementedError as error:  # IPython would take it to mean "no such view", and say nothing
            raise RuntimeError(f"A panel failed with {error!r}.") from error

    def _views(self) -> dict[str, Any]:
        if not reader_is_present():
            return {"text/plain": repr(self), "text/html": for_notebook(self.__html__())}
        from toolkit.report.page.widget import SwitchWidget

        return SwitchWidget(self).displayed()

    def __repr__(self) -> str:
        return f"Switch({', '.join(control.name for control in self.controls)})"


def switch(draw: Callable[..., Any], /, **options: Iterable[Any] | Mapping[str, Any]) -> Switch:
    """Put controls over a view: menus in a live notebook, and radio buttons in a page.

    Parameters
    ----------
    draw : callable
        Takes one value of each control, by name. Returns a figure or its axes, a table, a result or text, or a list
        of these.
    **options : list or dict
        Each keyword is a control, with a list of values or a dict from label to value. A page holds a panel for every
        combination, so keep them few.

    Returns
    -------
    Switch
        Shows itself as the last line of a cell. ``.starting_at(k=3)`` opens it on another value.

    Examples
    --------
    >>> import toolkit as tk
    >>> tk.switch(lambda k: f"{k} clusters make {k * (k - 1) // 2} pairs.", k=[2, 3, 4])
    Switch(k)
    """
    if not callable(draw) or not options:
        raise InputError("A switch needs a function and at least one control, as in switch(draw, k=[2, 3, 4]).")
    controls = tuple(_control(name, values) for name, values in options.items())
    if (panels := prod(len(control.values) for control in controls)) > MOST_PANELS:
        raise InputError(
            f"These controls make {panels:,} combinations, and a page can hold {MOST_PANELS:,}. "
            "Offer fewer options, or use two switches."
        )
    return Switch(draw, controls)


def _control(name: str, options: Any) -> Control:
    # A set has no order that holds from one run to the next.
    if isinstance(options, str | set | frozenset) or not isinstance(options, Iterable):
        raise InputError(f"The options of {name} must be a list, or a dict from label to value, not {options!r}.")
    if isinstance(options, Mapping):
        labels, values = tuple(map(str, options)), tuple(options.values())
    else:
        values = tuple(options)
        labels = tuple(map(_label, values))
    if not values:
        raise InputError(f"{name} has no options. Give it at least one.")
    return Control(name, heading(name), labels, values)


def _label(value: Any) -> str:
    return heading(number(value) if isinstance(value, bool) else value)


def buttons(position: int, control: Control) -> Markup:
    button = Markup('<label><input type="radio" name="c{0}" class="c{0}-{1}"{2}><span>{3}</span></label>')
    buttons = (
        button.format(position, i, " checked" if i == control.start else "", label)
        for i, label in enumerate(control.labels)
    )
    return Markup("<fieldset><legend>{}</legend><div>{}</div></fieldset>").format(control.title, Markup().join(buttons))


def _rule(block: int, choices: list[Choice], possible: int) -> str:
    if len(choices) == possible:
        return f".SCOPE>.b{block}{{display:block}}"
    states = ("".join(f":has(.c{position}-{i}:checked)" for position, i in enumerate(choice)) for choice in choices)
    return f".SCOPE>form:is({','.join(states)})~.b{block}{{display:block}}"
