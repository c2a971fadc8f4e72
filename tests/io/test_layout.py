"""Where a table begins and ends."""

import csv
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import toolkit as tk


def firms(count=100, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "firm": [f"F{number}" for number in range(count)],
            "sales": rng.lognormal(6, 1, count).round(1),
            "staff": rng.integers(10, 5000, count),
            "roa": rng.normal(0.05, 0.04, count).round(4),
        }
    )


FIRMS = firms()
NUMBERS = FIRMS.drop(columns="firm")
ROWS = [list(FIRMS.columns), *FIRMS.to_numpy().tolist()]
SUMS, MEANS = NUMBERS.sum().round(4).tolist(), NUMBERS.mean().round(3).tolist()


@pytest.fixture(params=["csv", "xlsx"])
def read_rows(request, tmp_path):
    def reader(rows, merged=(), **settings):
        path = tmp_path / f"firms.{request.param}"
        if request.param == "csv":
            text, width = io.StringIO(), max(map(len, rows))
            csv.writer(text).writerows([*row, *[""] * (width - len(row))] for row in rows)
            path.write_text(text.getvalue(), encoding="utf-8", newline="")
        else:
            book = openpyxl.Workbook()
            for row in rows:
                book.active.append([None if cell == "" else cell for cell in row])
            for cells in merged:
                book.active.merge_cells(cells)
            book.save(path)
        return tk.read_table(path, **settings)

    return reader


@pytest.mark.parametrize(
    "footer",
    [
        [["Total", *SUMS], ["Average", *MEANS]],
        [["Median", *NUMBERS.median()]],
        [["合計", *SUMS]],
        [["Total (100 firms)", *SUMS[:2], MEANS[2]]],
        [[], ["Total:", SUMS[0]], ["Source: annual reports"]],
        [["N", 100, 100, 100], ["Std. dev.", *NUMBERS.std().round(2)], ["Max", *NUMBERS.max()]],
    ],
)
def test_rows_that_are_named_as_summaries_and_are_so_are_left_out(read_rows, footer):
    assert_frame_equal(read_rows(ROWS + footer), FIRMS)


@pytest.mark.parametrize(
    "footer",
    [
        [["", *SUMS]],
        [["", SUMS[0]]],
        [["Keskiarvo", *MEANS]],
        [["Typical firm", *NUMBERS.median()]],
        [["Total", *SUMS], ["Upper quartile", *NUMBERS.quantile(0.75)]],
        [["Total", *(2 * NUMBERS.sum())]],
    ],
)
def test_other_summaries_are_refused_until_the_end_is_named(read_rows, footer):
    with pytest.raises(tk.InputError, match=r"row 102 .*last_row = 101"):
        read_rows(ROWS + footer)
    assert_frame_equal(read_rows(ROWS + footer, last_row=101), FIRMS)
    assert len(read_rows(ROWS + footer, last_row=101 + len(footer))) == 100 + len(footer)


def test_a_total_above_the_data_and_subtotals_among_them_are_refused(read_rows):
    rows = [ROWS[0], ["All firms", *SUMS], *ROWS[1:]]
    with pytest.raises(tk.InputError, match=r"row 2 holds the sum.*first_row = 3"):
        read_rows(rows)
    assert_frame_equal(read_rows(rows, first_row=3), FIRMS)
    with pytest.raises(tk.InputError, match=r"row 42 holds the sum.*subtotals"):
        read_rows([*ROWS[:41], ["Banks", *NUMBERS[:40].sum()], *ROWS[41:]])


def test_a_summary_is_found_in_a_typed_file_and_with_decimal_commas(read, tmp_path):
    table = pd.DataFrame([*ROWS[1:], ["Summe", *SUMS]], columns=ROWS[0]).astype(FIRMS.dtypes)
    table.to_parquet(tmp_path / "a.parquet")
    assert_frame_equal(tk.read_table(tmp_path / "a.parquet"), FIRMS)
    assert_frame_equal(read(table.to_csv(sep=";", decimal=",", index=False)), FIRMS)


@pytest.mark.parametrize(
    "content",
    [
        "firm,size\nBP,5\nEni,3\nTotal,4\n",
        "firm,size,age\nA,1,10\nB,3,30\nC,2,20\n",
        "firm,size\nA,1\nB,2\nC,3\n",
        "rating,size\nAverage,1\nGood,3\nAverage,2\n",
        "firm,size,sector\nA,1,bank\nB,2,mine\n*ST Kang Mei,3,\n",
        "firm,size,sector\nA,1,bank\n\nB,2,mine\n\nC Ltd,,mine\n",
        "firm,staff,sales\nA,1950,2080\nB,20,30\nC,45,7\n",
    ],
)
def test_data_that_resemble_a_summary_a_note_or_a_heading_are_kept(read, content):
    assert len(read(content)) == 3


@pytest.mark.parametrize("count", [3, 5, 12])
def test_small_tables_pass(read, count):
    rng = np.random.default_rng(count)
    for width in (1, 2, 3, 6) * 3:
        table = pd.DataFrame(rng.integers(1, 6, (count, width))).add_prefix("x")
        assert_frame_equal(read(table.to_csv(index=False)), table)


def test_real_tables_are_read_whole(reference_data):
    paths = [path for path in reference_data.glob("*/*.csv") if path.stat().st_size < 200_000]
    assert len(paths) > 20
    for path in paths[::3]:
        assert tk.read_table(path).shape == pd.read_csv(path).shape, path.name


ABOVE = [
    [["Report", "Listed firms", "2023 edition"], ["Prepared by", "Research desk", "draft"], []],
    [["Year:", 2023], ["Currency:", "EUR", "millions"]],
    [["Orbis export"], ["Search", "Active firms", "Step one"], [], []],
]
BELOW = [
    [[], ["Source:", "Orbis"], ["Note", "in millions"], ["Contact", "the desk", "by post"], ["Printed", "2024-01-05"]],
    [["Downloaded on:", "2024-01-05"], ["Firms:", 100]],
    [["(a)", "restated"], ["(b)", "not audited"]],
]


@pytest.mark.parametrize(("above", "below"), list(zip(ABOVE, BELOW, strict=True)))
def test_notes_over_several_cells_are_never_read_as_the_table(read_rows, above, below):
    assert_frame_equal(read_rows(above + ROWS), FIRMS)
    last = len(above + ROWS)
    with pytest.raises(tk.InputError, match=f"may hold notes.*last_row = {last};"):
        read_rows(above + ROWS + below)
    assert_frame_equal(read_rows(above + ROWS + below, last_row=last), FIRMS)


@pytest.mark.parametrize(
    ("rows", "message", "settings"),
    [
        ([["Data", "from", "annual", "reports"], [], *ROWS], "header_row = 3", {"header_row": 3}),
        ([ROWS[0], ["", "EUR m", "people", "ratio"], *ROWS[1:]], "first_row = 3", {"first_row": 3}),
        ([*ROWS, [], ["sector", "a", "b", "c"], ["bank", 1, 2, 3]], "last_row = 101", {"last_row": 101}),
    ],
)
def test_a_second_row_that_could_be_the_names_is_refused(read_rows, rows, message, settings):
    with pytest.raises(tk.InputError, match=message):
        read_rows(rows)
    assert_frame_equal(read_rows(rows, **settings), FIRMS)


def test_notes_above_a_table_of_text_are_refused(read_rows):
    rows = [["Source", "Registry"], [], ["director", "firm", "role"], ["x", "A", "chair"], ["y", "A", "member"]]
    with pytest.raises(tk.InputError, match="header_row = 3"):
        read_rows(rows)


@pytest.mark.parametrize("lower", [[2022, 2023], ["2022-12-31", "2023-12-31"], ["home", "abroad"]])
def test_two_rows_of_headings_give_the_firms_alone(read_rows, lower):
    rows = [["firm", "Sales"], ["", *lower], ["A", 10, 11], ["B", 20, 23], ["C", 35, 31]]
    table = read_rows(rows, merged=["A1:A2", "B1:C1"])
    assert table.to_dict("list") == {"firm": ["A", "B", "C"], str(lower[0]): [10, 20, 35], str(lower[1]): [11, 23, 31]}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (",sector\nA,bank\nB,mine\n", ["bank", "mine"]),
        ('"","sector"\n"1","bank"\n"2","mine"\n', ["bank", "mine"]),
        ("Firms by sector\n\n\tsector\nA\t10\nB\t20\nC\t5\n", [10, 20, 5]),
    ],
)
def test_row_labels_need_no_name(read, content, expected):
    assert read(content)["sector"].tolist() == expected


def test_a_last_row_in_the_midst_of_the_data_is_refused(read):
    with pytest.raises(tk.InputError, match="would cut off 81 rows"):
        read(FIRMS.to_csv(index=False), last_row=20)


def test_a_doubt_about_one_sheet_neither_hides_it_nor_stops_another(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        firms(200).to_excel(book, sheet_name="Large", index=False)
        pd.DataFrame([*ROWS[1:], ["", *SUMS]], columns=ROWS[0]).to_excel(book, sheet_name="Small", index=False)
    with pytest.raises(tk.InputError, match="'Large' and 'Small'"):
        tk.read_table(tmp_path / "a.xlsx")
    assert len(tk.read_table(tmp_path / "a.xlsx", sheet="Large")) == 200
