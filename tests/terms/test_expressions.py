import random

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import rankdata

from toolkit.core.errors import InputError
from toolkit.terms.functions import FUNCTIONS
from toolkit.terms.syntax import parse_expression, split_outside
from toolkit.terms.term import parse_term
from toolkit.terms.tree import written

NAN = np.nan
TABLE = pd.DataFrame(
    {
        "a": [1.0, 2.0, NAN, 4.0],
        "b": [2, 0, 1, -1],
        "Net Income": [3, 6, 9, 12],
        "ROA (%)": [1.0, 4.0, 9.0, 16.0],
        "yield": [1, 0, 1, 0],
        "sic": ["0100", "6021", None, "6999"],
        "性別": ["F", "m", None, "f"],
        "grade": pd.Categorical(["low", "high", "mid", None], ["low", "mid", "high"], ordered=True),
        "a-b": [7, 7, 7, 8],
    }
)


def values(text, table=TABLE):
    return parse_term(text, table.columns).values(table)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a / b", [0.5, NAN, NAN, -4]),
        ("a-b", [7, 7, 7, 8]),
        ("a - b", [-1, 2, NAN, 5]),
        ("-a ** 2 + net_income // 2 % 4", [0, -1, NAN, -14]),
        ("a ** 0", [1, 1, NAN, 1]),
        ("net income / 3 * yield", [1, 0, 3, 0]),
        ("sqrt(ROA (%))", [1, 2, 3, 4]),
        ("sqrt(`ROA (%)`) + 1e1", [11, 12, 13, 14]),
        ("not 6000 <= sic <= 6999", [1, 0, NAN, 0]),
        ("sic in [0100, '6999']", [1, 0, NAN, 1]),
        ("性別 == 'f'", [1, 0, NAN, 1]),
        ("性別 NOT IN ('M',)", [1, 0, NAN, 1]),
        ("yield == 'Yes' and true", [1, 0, 1, 0]),
        ("contains(grade, 'HI', 'ow')", [1, 1, 0, NAN]),
        ("grade >= 'mid'", [0, 1, 1, NAN]),
        ("a > 1 and b > 1", [0, 0, 0, 0]),
        ("a > 1 or b > 0", [1, 1, 1, 1]),
        ("a > 1 or b > 1", [1, 1, NAN, 1]),
        ("fill(a, median(a)) + missing(a)", [1, 2, 3, 4]),
        ("fill(性別, 'x') == 'x'", [0, 0, 1, 0]),
        ("where(a > 1, b, 9)", [9, 0, NAN, -1]),
        ("log(where(b > 0, b))", [np.log(2), NAN, 0, NAN]),
        ("I(max(a, b, 1.5))", [2, 2, NAN, 4]),
    ],
)
def test_values_worked_out_on_paper(text, expected):
    assert_allclose(values(text), expected)


def test_functions_of_a_whole_column_agree_with_pandas_and_scipy():
    table = pd.DataFrame({"x": np.random.default_rng(0).standard_t(2, 300).round(1)})
    assert_allclose(values("winsor(x, 0.05)", table), table["x"].clip(*table["x"].quantile([0.05, 0.95])))
    assert_allclose(values("rank(x)", table), rankdata(table["x"]) / 300)
    assert [parse_term(text, ["x"]).row_wise for text in ("rank(x) + 1", "x + 1")] == [False, True]


def test_a_term_knows_its_name_and_columns():
    term = parse_term("LN(net_income/(A+`roa (%)`))", TABLE.columns)
    assert (term.name, term.columns) == ("log(Net Income / (a + `ROA (%)`))", ("Net Income", "a", "ROA (%)"))
    assert parse_term("C(B)", TABLE.columns).name == "category(b)"
    assert list(map(str, values("category(sic // 1000)").cat.categories)) == ["0", "6"]


@pytest.mark.parametrize(
    ("text", "words", "marked"),
    [
        ("b / net incme + 1", "Did you mean 'Net Income'", "net incme"),
        ("a > 1 & b < 2", "Write and", "&"),
        ("a ^ 2", r"Write \*\*", "^"),
        ("a = 2", "Write ==", "="),
        ("log(a + 1", "no partner", "("),
        ("a + * b", "out of place", "*"),
        ("sic == F", "Text goes in quotes", "F"),
        ("1 + winsor(a, 5)", "under 0.5", "winsor(a, 5)"),
        ("b in a", "list of values", "b in a"),
        ("eval('1')", "never run as code", "eval"),
        ("a[0]", "never run as code", "a[0]"),
    ],
)
def test_a_mistake_is_pointed_at(text, words, marked):
    with pytest.raises(InputError, match=words) as refusal:
        values(text)
    *_, line, marks = str(refusal.value).splitlines()
    assert line[marks.index("^") : len(marks)] == marked


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("log(b + 1)", r"above 0, but b \+ 1 is 0 in row 3"),
        ("性別 + 1", "needs numbers"),
        ("not b", "needs a condition"),
        ("a == 'F'", "holds numbers"),
        ("a ** 9 ** 9 ** 9", "no finite value"),
        ("lag(a)", r"under \[columns\]"),
        ("2 + 2", "reads no column"),
        ("a" + " + a" * 600, "limit is 2,000"),
        ("-" * 1900 + "b + 1", "nests more"),
        ("(" * 900 + "a" + ")" * 900, "nests more"),
    ],
    ids=lambda text: text[:20],
)
def test_what_cannot_be_computed_is_refused(text, words):
    with pytest.raises(InputError, match=words):
        values(text)


def test_a_formula_splits_outside_brackets_and_quotes():
    assert split_outside("a ** 2 * log(b * c):`d:e` * (f == ')*')", "*:") == [
        "a ** 2",
        "log(b * c)",
        "`d:e`",
        "(f == ')*')",
    ]
    assert split_outside("x > 1e+3 + x1e+y", "+") == ["x > 1e+3", "x1e", "y"]


def random_expression(rng, depth):
    if depth == 0 or rng.random() < 0.2:
        return rng.choice([*(f"`{name}`" for name in TABLE), "a", "b", "0", "1", "-2.5", "1e308", "'f'", "'mid'"])
    a, b, c = (random_expression(rng, depth - 1) for _ in range(3))
    sign = rng.choice(["+", "-", "*", "/", "//", "%", "**", "<", "==", "!=", ">=", "and", "or"])
    call = f"{rng.choice(list(FUNCTIONS))}({', '.join([a, b, c][: rng.choice([1, 1, 2, 3])])})"
    return rng.choice([f"{a} {sign} {b}", f"({a}) {sign} ({b})", f"(not {a})", f"-{a}", f"({a} in [1, 'f'])", call])


def test_any_text_gives_values_or_a_message():
    rng, computed = random.Random(0), 0
    noise = [*"()[],.'\"`\\\n\x00*<>=#:{}@é５ İſ\ud800", " not ", " in ", "ın", "lambda", "1e", "<<", "**"]
    for _ in range(3500):
        text = random_expression(rng, 3)
        for _ in range(rng.choice([0, 0, 1, 3])):
            at = rng.randrange(len(text) + 1)
            text = text[:at] + rng.choice(noise) + text[at + rng.randrange(3) :]
        try:
            tree = parse_expression(text, TABLE.columns)
        except InputError:
            continue
        assert parse_expression(written(tree), TABLE.columns) == tree, text
        try:
            computed += len(values(text)) == len(TABLE)
        except InputError:
            continue
    assert computed > 300
