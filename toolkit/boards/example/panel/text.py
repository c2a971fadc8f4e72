"""The words that go with the synthetic panel: its study file, its data dictionary and its answer key."""

import pandas as pd
import tomlkit

from toolkit.boards.example.panel.firms import BUSY_EFFECT, BUSY_SEATS, MOVING
from toolkit.boards.example.text import DIRECTOR_COLUMNS, key_text, markdown_table, toml_list

ROLES = ("Executive", "Independent", "Other outside")  # in the order of their codes
FEATURES = ("log(assets)", "governance", "leverage", "research_share", "family_firm")

_TRAITS = {name: words for name, words in DIRECTOR_COLUMNS.items() if name != "tenure"}
_LABELS = {name: label for name, (label, _) in _TRAITS.items()} | {
    "governance": "governance score",
    "research_share": "research to assets",
    "family_firm": "family-owned",
}
_APPOINTMENTS = {
    "director_id": "One invented person.",
    "firm_id": "One invented firm; it joins the two tables.",
    "role": f"{', '.join(ROLES)}.",
    "start": "The day on which they joined the board.",
    "end": "The day on which they left it; blank if they still serve.",
    "birth_year": "The study computes their age from it.",
    **{name: meaning for name, (_, meaning) in _TRAITS.items() if name != "age"},
}
_ACCOUNTS = {
    "firm_id": "As above.",
    "year": "The calendar year.",
    "assets": "Millions, in that year's prices, as are the next three.",
    "debt": "Total debt.",
    "research": "Spending on research.",
    "net_income": "Profit after tax. The study does not use it.",
    "governance": "A score from 0 to 100; higher is better.",
    "family_firm": "1 if a family controls the firm.",
}

README = f"""\
# A synthetic market over several years

**This data is synthetic.** `toolkit.example_panel` invented every firm and director. Firm types, moves between them and
effects are planted in it, so that a method can be checked against the truth; `toolkit.answer_key` lists them.

    boardlens run study.toml --out output

## appointments.csv

A row for each spell on a board. Some of the firms have no accounts, and their seats still count as directorships.

{markdown_table(["Column", "Meaning"], [(f"`{name}`", meaning) for name, meaning in _APPOINTMENTS.items()])}

## accounts.csv

A row for each firm in each year. Firms enter and leave the market.

{markdown_table(["Column", "Meaning"], [(f"`{name}`", meaning) for name, meaning in _ACCOUNTS.items()])}
"""


def study_file(years: range) -> str:
    return f"""\
# A study of a synthetic market over several years: every firm and director is invented. Run it with
#   boardlens run study.toml --out output
title = "A synthetic market, {years[0]} to {years[-1]}"
synthetic = true  # the report then says so
seed = 0

[data]
seats = "appointments.csv"
firms = "accounts.csv"  # a row for each firm and year
start_column = "start"  # with these two, a row of seats is an appointment
end_column = "end"
years = [{years[0]}, {years[-1]}]  # first and last
as_of = "12-31"  # each year's counting day

[columns]
age = "year - birth_year"
leverage = "debt / assets"
research_share = "research / assets"

[samples]
all = {{}}
outside = "role != 'Executive'"
independent = {{ role = "Independent" }}

[clustering]
features = {toml_list(FEATURES)}

[regression]
director = {toml_list(_TRAITS)}
firm = {toml_list(FEATURES)}

[labels]
{tomlkit.dumps(_LABELS)}
[traits]
assets = ["small", "large"]
governance = ["low-governance", "high-governance"]
leverage = ["low-debt", "indebted"]
research_share = ["low-research", "research-heavy"]
"""


def panel_key(summary: str, types: pd.DataFrame, effects: pd.Series, busy_type: str | None, moves: pd.DataFrame) -> str:
    key = f"""{key_text(summary, types, effects, busy_type)}
## Busy boards

A director with {BUSY_SEATS} or more seats is busy. Within a type, the return on assets (`net_income / assets`)
changes by {BUSY_EFFECT:g} times the share of the board that is busy.
"""
    if busy_type is None:
        return key
    rows = [(str(name), *(f"{firms:,}" for firms in row)) for name, row in moves.iterrows()]
    return f"""{key}The busy type also earns more, which hides this from a regression that leaves out the types.

## Moves and interlocks

Each year {MOVING:.0%} of firms move to another type. They keep their boards, so a little of the gap moves with them.
Rows are the type in one year, and columns the type in the next.

{markdown_table(["From", *moves.columns], rows)}

Each director leans to one type of firm, so their seats lie in one type more often than by chance.
"""
