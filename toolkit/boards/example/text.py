"""The words that go with the synthetic market: its study file, its data dictionary and its answer key."""

from collections.abc import Iterable, Sequence

import pandas as pd
import tomlkit

from toolkit.boards.dataset import DIRECTOR, DIRECTORSHIPS, FIRM
from toolkit.core.display import formatted

# column: (label, meaning). The label of a 0/1 column describes a row where it is 1.
DIRECTOR_COLUMNS = {
    "age": ("age", "Years."),
    "tenure": ("tenure", "Years on this board."),
    "founder": ("founder", "1 if the director founded a listed firm."),
    "civil_servant": ("civil servant", "1 for a serving or retired civil servant."),
    "ceo_or_chair": ("CEO or chair", "1 if their main job is chief executive or chairman of a company."),
    "cfo_or_coo": ("CFO or COO", "1 if their main job is chief financial or operating officer of a company."),
    "partner": ("law or accounting partner", "1 for a partner of a top accounting or law firm."),
    "academic": ("academic", "1 for a university academic."),
    "female": ("female", "1 for a woman."),
    "degree": ("degree holder", "1 if the director holds a degree."),
}
_FIRM = {
    "gti": ("governance score", "Points on a scale like the Governance and Transparency Index; higher is better."),
    "firm_age": ("firm age", "Years since incorporation."),
    "family_firm": ("family-owned", "1 if a family controls the firm."),
    "state_linked": ("state-linked", "1 for a government-linked company."),
    "founder_managed": ("founder-led", "1 if a founder manages the firm."),
    "index_member": ("index-listed", "1 for a member of the index, which stands for the Straits Times Index."),
    "market_value": ("market value", "Millions of Singapore dollars. It enters the study as a logarithm."),
    "country": ("country", "Main country of business."),
}
_CONTROLS = {
    "debt_to_assets": ("debt to assets", "Total debt over total assets."),
    "return_volatility": ("return volatility", "Annualised standard deviation of share returns."),
    "industry_market_to_book": ("industry market-to-book", "Median of the firm's industry."),
    "industry_return_on_assets": ("industry return on assets", "Median of the firm's industry."),
}
_KEYS = {
    DIRECTOR: ("director", "One invented person. Their directorships are the number of rows that they have."),
    FIRM: ("firm", "One invented firm; it joins the two tables."),
    "executive": ("executive", "1 if the seat is an executive's."),
    "independent": ("independent", "1 if the seat is an independent director's. No executive is."),
}
_TRAITS = {
    "gti": ["low-governance", "high-governance"],
    "firm_age": ["young", "old"],
    "market_value": ["small", "large"],
}


def study_file(features: Sequence[str]) -> str:
    labels = {column: label for column, (label, _) in (DIRECTOR_COLUMNS | _FIRM | _CONTROLS).items()}
    return f"""\
# A study of a synthetic market: every firm and director is invented. Run it with
#   boardlens run study.toml --out output
# For your own data, change the files and the column names, and remove `synthetic`.
title = "A synthetic Singapore market"
synthetic = true  # the report then says so
seed = 0  # the same seed gives the same results

[data]
# Paths are relative to this file.
seats = "seats.csv"  # a row for each director at each firm
firms = "firms.csv"  # a row for each firm; leave it out if the seats table holds the firm columns
director_id = "director_id"
firm_id = "firm_id"

[samples]
# Each sample keeps the seats whose columns have these values. The report's answer rests on the first.
all = {{}}
outside = {{ executive = 0 }}
independent = {{ independent = 1 }}

[clustering]
# A term is a column, or log(), log1p(), sqrt() or square() of one.
features = {toml_list(features)}
# max_k = 35
# restarts = 500

[regression]
# The partial model has the director terms; the full model has all three lists. Text columns become dummies.
director = {toml_list(DIRECTOR_COLUMNS)}
firm = {toml_list([*features, "country"])}
controls = {toml_list(_CONTROLS)}
# family = "poisson"  # or negbin, truncated_poisson, truncated_negbin

[labels]
# Optional: how the report names a column. For a 0/1 column, describe a row where it is 1.
{tomlkit.dumps(labels)}
[traits]
# Optional: words for a low and a high value of a feature, from which clusters are named.
{tomlkit.dumps(_TRAITS)}"""


def data_dictionary(seats: pd.DataFrame, firms: pd.DataFrame) -> str:
    held = seats[DIRECTOR].value_counts()
    facts = [
        ("Firms", "about 700", f"{len(firms):,}"),
        ("Seats", "a little over 5,000", f"{len(seats):,}"),
        ("Directors", "3,816", f"{len(held):,}"),
        ("Directors with one seat", "84%", f"{(held == 1).mean():.1%}"),
        ("Directors with two to five", "14.5%", f"{held.between(2, 5).mean():.1%}"),
        ("Directors with six or more", "51", f"{(held >= 6).sum():,}"),
        ("Most seats held", "12", f"{held.max()}"),
        ("Seats held by women", "6.6%", f"{seats['female'].mean():.1%}"),
        ("Firms in the index", "30", f"{firms['index_member'].sum():,}"),
        ("Mean governance score", "low thirties", f"{firms['gti'].mean():.1f}"),
        ("Scores from 20 to 40", "two thirds", f"{firms['gti'].between(20, 40).mean():.0%}"),
    ]
    meanings = {column: meaning for column, (_, meaning) in (_KEYS | DIRECTOR_COLUMNS | _FIRM | _CONTROLS).items()}
    seat_columns, firm_columns = (
        markdown_table(["Column", "Meaning"], [(f"`{column}`", meanings[column]) for column in table])
        for table in (seats, firms)
    )
    return f"""\
# A synthetic Singapore market

**This data is synthetic.** `toolkit.example_market` invented every firm and director. It is not the thesis's data, and
nothing found in it is a finding about Singapore. Firm types and effects are planted in it, so that a method can be
checked against the truth; `toolkit.answer_key` lists them.

    boardlens run study.toml --out output

## seats.csv

A row for each director at each firm.

{seat_columns}

## firms.csv

A row for each firm. The last four columns are the regression's controls.

{firm_columns}

## Calibration

The generator aims at these published figures for Singapore's listed firms around 2008 (the governance scores are those
of 2011 and 2012). Everything else is invented.

{markdown_table(["Figure", "Published", "Synthetic"], facts)}
"""


def key_text(summary: str, types: pd.DataFrame, effects: pd.Series, busy_type: str | None) -> str:
    shown = formatted(types).reset_index()
    gap = "With a single type, no group of firms attracts busier directors: no gap is planted."
    if busy_type is not None:
        others = types.drop(busy_type)
        elsewhere = (others[DIRECTORSHIPS] * others["seats"]).sum() / others["seats"].sum()
        gap = (
            f"The **{busy_type}** attract directors who hold more seats than their traits predict. Their seats' "
            f"holders average {types.at[busy_type, DIRECTORSHIPS]:.2f} directorships, against {elsewhere:.2f} "
            "elsewhere. No other type has a gap of its own; gaps offset each other, so the others show negative ones. "
            "The full model's firm terms stand in for the type and absorb part of the gap, which can also leave "
            "gaps of either sign in other types. No firm variable has an effect apart from that."
        )
    return f"""\
# Answer key

{summary}

## Firm types

Medians of the numeric features, shares of the 0/1 ones, and the mean directorships of a type's seats.

{markdown_table(shown.columns, shown.itertuples(index=False))}

## The gap

{gap}

## Effects

A director's expected number of seats is exp(traits × effects). These are therefore the true coefficients of the
partial Poisson model on all directors, counting directors. Counting seats, or keeping only outside or independent
seats, gives busy directors more weight, so those fits estimate other numbers.

{markdown_table(["Term", "Coefficient"], [(f"`{term}`", f"{effect:g}") for term, effect in effects.items()])}
"""


def markdown_table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    names = list(header)
    return "\n".join(f"| {' | '.join(row)} |" for row in [names, ["---"] * len(names), *rows])


def toml_list(names: Iterable[str]) -> str:
    array = tomlkit.array()
    for name in names:
        array.add_line(name, indent="  ")
    array.add_line(indent="")
    return array.as_string()
