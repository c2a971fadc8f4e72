"""Files that know their types: Stata, SPSS, Parquet and workbooks."""

import datetime
import struct
import tempfile
import zipfile
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from pyarrow import parquet

import toolkit as tk

FIXTURES = Path(__file__).parent / "workbooks"
SCALE = {1: "low", 2: "medium", 3: "high"}


def write_labelled(path, table, labels=None, **options):
    if path.suffix == ".dta":
        options.pop("variable_measure", None)
        pyreadstat.write_dta(table, path, variable_value_labels=labels, **options)
    else:
        pyreadstat.write_sav(table, path, variable_value_labels=labels, compress=path.suffix == ".zsav", **options)
    return path


def write_xlsb(path, rows):
    """The fewest records of Excel's binary format that make a sheet, since no free program writes one."""

    def record(kind, body=b""):
        def seven_bits(number):
            return bytes([number]) if number < 128 else bytes([number & 127 | 128, number >> 7])

        return seven_bits(kind) + seven_bits(len(body)) + body

    def wide(text):
        return struct.pack("<I", len(coded := text.encode("utf-16-le")) // 2) + coded

    def links(kind, target):
        space = "http://schemas.openxmlformats.org"
        link = f'<Relationship Id="rId1" Type="{space}/officeDocument/2006/relationships/{kind}" Target="{target}"/>'
        return f'<Relationships xmlns="{space}/package/2006/relationships">{link}</Relationships>'

    sheet = record(129) + record(148, struct.pack("<4I", 0, len(rows) - 1, 0, len(rows[0]) - 1)) + record(145)
    for number, row in enumerate(rows):
        sheet += record(0, struct.pack("<IIH3xI", number, 0, 300, 0))
        for column, cell in enumerate(row):
            place = struct.pack("<II", column, 0)
            if not pd.isna(cell):
                sheet += (
                    record(6, place + wide(cell))
                    if isinstance(cell, str)
                    else record(5, place + struct.pack("<d", cell))
                )
    entry = record(156, struct.pack("<II", 0, 1) + wide("rId1") + wide("Firms"))
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("_rels/.rels", links("officeDocument", "xl/workbook.bin"))
        archive.writestr("xl/_rels/workbook.bin.rels", links("worksheet", "worksheets/sheet1.bin"))
        archive.writestr(
            "xl/workbook.bin", record(131) + record(143) + entry + record(144) + record(157, bytes(26)) + record(132)
        )
        archive.writestr("xl/worksheets/sheet1.bin", sheet + record(146) + record(130))


def write(path, table):
    categories = {name: column.cat for name, column in table.items() if column.dtype == "category"}
    if path.suffix in (".dta", ".sav", ".zsav"):
        coded = table.assign(**{name: (each.codes + 1).replace(0, np.nan) for name, each in categories.items()})
        labels = {name: dict(enumerate(each.categories, start=1)) for name, each in categories.items()}
        measures = {name: "ordinal" if each.ordered else "nominal" for name, each in categories.items()}
        coded["day"] = [None if pd.isna(day) else day.date() for day in table["day"]]
        write_labelled(path, coded, labels, variable_measure=measures)
    elif path.suffix == ".parquet":
        table.to_parquet(path)
    elif path.suffix == ".xlsb":
        write_xlsb(path, [list(table.columns), *table.to_numpy().tolist()])
    elif path.suffix in (".xlsx", ".xlsm"):
        table.to_excel(path, index=False, engine="openpyxl")
    else:
        table.to_csv(path, index=False, sep="\t" if path.suffix == ".tsv" else ",")


@st.composite
def tables(draw):
    count = draw(st.integers(3, 12))

    def column(values, gaps=True):
        rest = st.none() | values if gaps else values
        return [draw(values), *draw(st.lists(rest, min_size=count - 1, max_size=count - 1))]

    words = st.text("abcXYZé宏碁,;\"' ", min_size=1, max_size=6).map(lambda text: f"w{text}w")
    levels = draw(st.lists(words, min_size=3, max_size=min(count, 5), unique=True))
    days = st.dates(datetime.date(1901, 1, 1), datetime.date(9999, 12, 31))
    grades = draw(st.permutations([*levels, *column(st.sampled_from(levels))][:count]))
    return pd.DataFrame(
        {
            "name": column(words, gaps=False),
            "whole": column(st.integers(-(2**31) + 2, 2**31 - 100), gaps=False),
            "real": np.array(column(st.integers(-(10**9), 10**9).map(lambda n: (2 * n + 1) / 1024)), dtype=float),
            "code": column(st.from_regex(r"0[0-9]{3}|[1-9][0-9]E[0-9]", fullmatch=True), gaps=False),
            "day": np.array(column(days), dtype="datetime64[us]"),
            "grade": pd.Categorical(grades, levels, ordered=draw(st.booleans())),
        }
    )


@pytest.mark.parametrize("suffix", ["dta", "sav", "zsav", "parquet", "xlsx", "xlsm", "xlsb", "csv", "tsv"])
@settings(max_examples=10)
@given(tables())
def test_random_tables_read_back_equal(suffix, table):
    if suffix in ("xlsx", "xlsm", "xlsb", "csv", "tsv"):
        table = table.drop(columns=["grade"] if suffix in ("xlsx", "xlsm") else ["grade", "day"])
    # Stata has no word for an order.
    ordered = ["grade"] if suffix == "dta" and table["grade"].cat.ordered else []
    with tempfile.TemporaryDirectory() as folder:
        write(path := Path(folder, f"table.{suffix}"), table)
        assert_frame_equal(tk.read_table(path, ordered=ordered), table, check_exact=suffix not in ("xlsx", "xlsm"))


@pytest.mark.parametrize("suffix", ["xls", "ods"])
def test_older_and_open_workbooks(suffix):
    """The files are synthetic, and were saved by LibreOffice with a title, a column of formulas and a total."""
    expected = {
        "firm": ["007", "Société", "宏碁"],
        "sales": [1234.5, -0.25, 80],
        "doubled": [2469, -0.5, 160],
        "listed": np.array(["2008-12-31", "1999-02-01", "9999-12-31"], dtype="datetime64[us]"),
        "family": [1, 0, 1],
    }
    assert_frame_equal(tk.read_table(FIXTURES / f"firms.{suffix}"), pd.DataFrame(expected))


@pytest.mark.parametrize("writer", ["openpyxl", "xlsxwriter", "appended"])
def test_formulas_that_were_never_calculated_are_refused(tmp_path, writer):
    doubled = [2.0, 4.0, "=B4*2"] if writer == "appended" else ["=B2*2", "=B3*2", "=B4*2"]
    table = pd.DataFrame({"firm": list("ABC"), "sales": [1, 2, 7], "doubled": doubled})
    table.to_excel(tmp_path / "a.xlsx", index=False, engine=writer.replace("appended", "openpyxl"))
    with pytest.raises(tk.InputError, match=r"formulas in row (2, 3 and )?4 were never calculated"):
        tk.read_table(tmp_path / "a.xlsx")


def test_formulas_with_results_are_read(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["sales", "doubled"])
        for row, sales in enumerate([0, 4, 9], start=1):
            sheet.write(row, 0, sales)
            sheet.write_formula(row, 1, f"=A{row + 1}*2", value=2 * sales)
    assert tk.read_table(tmp_path / "a.xlsx")["doubled"].tolist() == [0, 8, 18]


def test_a_formula_outside_the_table_does_no_harm(tmp_path):
    book = openpyxl.Workbook()
    for row in (["=TODAY()"], ["firm", "sales"], ["A", 1], ["B", 5]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert tk.read_table(tmp_path / "a.xlsx")["sales"].tolist() == [1, 5]


@pytest.fixture(params=["dta", "sav"])
def labelled(request, tmp_path):
    def reader(codes, labels, name="x", measure="unknown", **settings):
        table = pd.DataFrame({name: codes})
        path = write_labelled(tmp_path / f"a.{request.param}", table, {name: labels}, variable_measure={name: measure})
        return tk.read_table(path, **settings)[name]

    return reader


@pytest.mark.parametrize(
    "labels", [SCALE, {1: "Strongly disagree", 2: "Neutral", 3: "Agree"}, {1: "small", 2: "mid-sized", 3: "large"}]
)
def test_labels_of_a_scale_keep_their_order(labelled, labels):
    column = labelled([3, 1, 2], labels)
    assert column.cat.ordered
    assert column.cat.categories.tolist() == list(labels.values())
    assert column.cat.codes.tolist() == [2, 0, 1]


def test_labels_that_may_be_names_are_not_ranked_unasked(labelled):
    regions = {1: "North", 2: "South", 3: "East"}
    assert labelled([3, 1, 2], regions).dtype == pd.CategoricalDtype(list(regions.values()))
    assert labelled([3, 1, 2], regions, ordered="x").cat.ordered
    assert not labelled([3, 1, 2], {1: "high", 2: "low", 3: "medium"}).cat.ordered
    assert labelled([3, 1, 2], SCALE, text="x").tolist() == ["high", "low", "medium"]
    assert labelled([3, 1, 1], SCALE).cat.codes.tolist() == [2, 0, 0]


@pytest.mark.parametrize("labels", [{99: "Not rated"}, {-1: "Missing"}, {7: "Refused", 8: "Not asked"}])
def test_labels_on_some_codes_are_refused_until_settled(labelled, labels):
    codes = [4, 2, 5, *labels]
    with pytest.raises(tk.InputError, match=rf"in row 4.*missing = \[{next(iter(labels))}.*numbers"):
        labelled(codes, labels)
    assert labelled(codes, labels, missing=list(labels)).dropna().tolist() == [4, 2, 5]
    assert labelled(codes, labels, missing=list(labels.values())).dropna().tolist() == [4, 2, 5]
    assert labelled(codes, labels, numbers="x").tolist() == codes


def test_a_code_for_no_answer_is_not_the_top_of_a_scale(labelled):
    labels = SCALE | {9: "Not rated"}
    with pytest.raises(tk.InputError, match=r"missing = \[9\]"):
        labelled([1, 2, 3, 9], labels, ordered="x")
    assert labelled([1, 2, 3, 9], labels, missing=9).cat.codes.tolist() == [0, 1, 2, -1]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ({0: "None", 1: "1", 2: "2"}, [0, 1, 2]),
        ({0: "zero", 1: "1", 2: "2 or more"}, [0, 1, 2]),
        ({0: "none", 1: "1", 5: "5+"}, [0, 1, 5]),
        ({1: "2008", 2: "2009", 3: "2012"}, [2008, 2009, 2012]),
        ({0: "Man", 1: "Woman"}, [0, 1]),
        ({1: "Yes", 2: "No"}, [1, 0]),
    ],
)
def test_labels_that_stand_for_numbers_give_numbers(labelled, labels, expected):
    assert labelled(list(labels), labels).tolist() == expected


@pytest.mark.parametrize("name", ["firm_id", "gvkey", "DirectorID"])
def test_a_labelled_identifier_is_its_code(labelled, name):
    labels = {1004: "Acme", 1045: "Bolt", 2000: "Core"}
    assert labelled(list(labels), labels, name).tolist() == ["1004", "1045", "2000"]
    assert labelled(list(labels), labels, name, text=name).tolist() == ["Acme", "Bolt", "Core"]


@pytest.mark.parametrize("suffix", ["dta", "sav", "parquet"])
@pytest.mark.parametrize("text", [["12E3", "45E1"], ["62.10", "62.1"], ["1,200", "850"]])
def test_typed_text_stays_text(tmp_path, suffix, text):
    path, table = tmp_path / f"a.{suffix}", pd.DataFrame({"x": text})
    table.to_parquet(path) if suffix == "parquet" else write_labelled(path, table)
    assert tk.read_table(path)["x"].tolist() == text
    assert tk.read_table(path, numbers="x", decimal=".")["x"].dtype.kind in "if"


@pytest.mark.parametrize(
    ("suffix", "shown_as", "stored", "expected"),
    [
        ("dta", "%tdDD/NN/CCYY", 22645, "2021-12-31"),
        ("dta", "%-tdMon_YY", 2936549, "9999-12-31"),
        ("dta", "%tcCCYY.NN.DD_HH:MM", 1956571200000, "2021-12-31 12:00"),
        ("dta", "%tm", 743, "2021-12-01"),
        ("dta", "%tq", -1, "1959-10-01"),
        ("sav", "EDATE10", 13860288000, "2021-12-31"),
        ("sav", "MOYR8", 13857696000, "2021-12-01"),
    ],
)
def test_dates_are_dates_however_they_are_shown(tmp_path, suffix, shown_as, stored, expected):
    path = write_labelled(
        tmp_path / f"a.{suffix}", pd.DataFrame({"x": [stored, np.nan]}), variable_format={"x": shown_as}
    )
    np.testing.assert_array_equal(tk.read_table(path)["x"], np.array([expected, "NaT"], dtype="datetime64[us]"))


@pytest.mark.parametrize(("suffix", "mark"), [("dta", -99.9), ("dta", "999.99"), ("parquet", -0.1)])
def test_a_mark_is_found_in_single_precision(tmp_path, suffix, mark):
    path, table = tmp_path / f"a.{suffix}", pd.DataFrame({"x": np.array([1.5, float(mark)], dtype=np.float32)})
    table.to_stata(path, write_index=False) if suffix == "dta" else table.to_parquet(path)
    assert tk.read_table(path, missing=[mark])["x"].isna().tolist() == [False, True]


@pytest.mark.parametrize(("kind", "make"), [(pa.uint64(), int), (pa.int64(), int), (pa.decimal128(20), Decimal)])
def test_long_whole_numbers_stay_apart(tmp_path, kind, make):
    parquet.write_table(pa.table({"x": pa.array([make(2**53), make(2**53 + 1), None], kind)}), tmp_path / "a.parquet")
    assert tk.read_table(tmp_path / "a.parquet")["x"].dropna().tolist() == [str(2**53), str(2**53 + 1)]


@pytest.mark.parametrize(("name", "encoding"), [("Société", "latin-1"), ("宏碁", "cp950"), ("Газпром", "windows_1251")])
def test_an_old_stata_file_needs_its_encoding_and_a_new_one_knows_it(tmp_path, name, encoding):
    path = tmp_path / "a.dta"
    pd.DataFrame({"x": [name.encode(encoding).decode("latin-1")]}).to_stata(path, write_index=False, version=114)
    with pytest.raises(tk.InputError, match=r"not UTF-8.*encoding"):
        tk.read_table(path)
    assert tk.read_table(path, encoding=encoding)["x"].tolist() == [name]
    pd.DataFrame({"x": [name]}).to_stata(path, write_index=False, version=118)
    assert tk.read_table(path, encoding=encoding)["x"].tolist() == [name]
