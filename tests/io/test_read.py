import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import toolkit as tk
from toolkit.io import cells, limits

CLEAN = pd.DataFrame(
    {"firm": ["007", "NA", "12"], "value": [1234.5, -0.25, np.nan], "staff": [1200, 3, 45], "family": [1, 0, 1]}
)
HEAD = "firm,value,staff,family\n"
BODY = "007,1234.5,1200,1\nNA,-0.25,3,0\n12,,45,1\n"


@pytest.mark.parametrize(
    "content",
    [
        HEAD + BODY,
        HEAD + ",-,-,\n" + BODY,
        HEAD + BODY.replace("NA", HEAD + "NA"),
        "\ufeff" + (HEAD + BODY).replace("\n", "\r\n"),
        (HEAD + BODY).replace("\n", "\r"),
        (HEAD + BODY).replace(",", "\t"),
        (HEAD + BODY).replace("\n", ",\n") + ",,,,\n",
        "sep=;\nfirm;value;staff;family\n007;1.234,5;1.200;Y\nNA;-0,25;3;N\n12;n/a;45;y\n",
        'firm , value, staff, family\n007, "$1,234.50", "1,200", TRUE\n NA ,(0.25),3,false\n12,#DIV/0!,45,True\n',
        HEAD + "007,1\u00a0234.5%,1.2e3,yes\nNA,−0.25%,３,No\n12,NA,45.0,yes\n",
        "Listed firms, 2008\n\n" + HEAD + "\n" + BODY + "\nFrom annual reports\n",
        "Name,Figures,,Owner\n" + HEAD + BODY + "Total,1234.25,1248,2\nSource: annual reports,,,\n",
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_table(read, content):
    assert_frame_equal(read(content), CLEAN)


@pytest.mark.parametrize("suffix", ["xlsx", "dta", "sav", "parquet"])
def test_each_format_gives_the_clean_table(tmp_path, suffix):
    path = tmp_path / f"firms.{suffix}"
    writers = {
        "xlsx": lambda: CLEAN.to_excel(path, index=False, startrow=2, startcol=1),
        "dta": lambda: CLEAN.to_stata(path, write_index=False),
        "sav": lambda: pyreadstat.write_sav(CLEAN, path),
        "parquet": lambda: CLEAN.set_index("firm").to_parquet(path),
    }
    writers[suffix]()
    assert_frame_equal(tk.read_table(path), CLEAN)


@pytest.mark.parametrize(
    ("content", "message", "settings", "expected"),
    [
        ("a;b\nx;1.234\ny;5\n", "'1.234' in row 2.*decimal", {"decimal": ","}, [1234, 5]),
        ('a,b\nx,"1,234"\ny,5\n', "'1,234' in row 2.*decimal", {"decimal": ","}, [1.234, 5]),
        ("a,b\né,1\nx,2\n".encode("cp1252"), "not UTF-8.*encoding", {"encoding": "cp1252"}, [1, 2]),
        ('a,b\n"1,2",1.234\n3,5\n', "'1.234' in row 2.*decimal", {"decimal": "."}, [1.234, 5]),
        ("a,b\nx,15%\ny,0.2\n", "mixes units.*text", {"text": "b"}, ["15%", "0.2"]),
        ("a;b,c\n1;2,3\n", "separator", {"separator": ";", "text": "b,c"}, ["2,3"]),
        ("Firma;NACE;Mitarbeiter\nA;62.01;850\nB;10.51;1.200\n", "'1.200' in row 3", {"decimal": ","}, [850, 1200]),
        ("a\tday\tb\nx\t31.12\t2.345\ny\t30.06\t1.234\n", "'2.345'.*decimal", {"decimal": ","}, [2345, 1234]),
        ("a;share;b\nx;0.5;850\ny;0.25;1.200\n", "'1.200' in row 3.*decimal", {"decimal": "."}, [850, 1.2]),
        ("a,b\nx, 12 \ny, - \n", "'-' in row 3.*zero.*missing", {"zero": "-"}, [12, 0]),
        ('a,b\nx," $1,200.50 "\ny, $-   \n', "row 3.*zero", {"zero": "-"}, [1200.5, 0]),
        ("a;b\nx;1,5 €\ny; –   € \n", "row 3.*zero = ..–..", {"zero": "–"}, [1.5, 0]),
        ("a,b\nx,宏碁\n".encode("cp950"), "not UTF-8.*cp950", {"encoding": "cp950"}, ["宏碁"]),
        ("a,b\nx,㈱髙島屋\n".encode("cp932"), "not UTF-8.*cp932", {"encoding": "cp932"}, ["㈱髙島屋"]),
        ("a,b\nx,朱镕基\n".encode("gbk"), "not UTF-8.*gb18030", {"encoding": "gb18030"}, ["朱镕基"]),
        ("x,7\ny,8\n", "holds numbers.*header_row", {"header_row": 1}, [8]),
    ],
)
def test_doubt_is_refused_with_the_setting_that_settles_it(read, content, message, settings, expected):
    with pytest.raises(tk.InputError, match=message):
        read(content)
    assert read(content, **settings).iloc[:, -1].tolist() == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (HEAD, "no rows of data"),
        (HEAD + BODY + "9,1,234.5,3,1\n", "row 5 has 5 cells"),
        (HEAD + BODY + "9,1,234.5,3,\n", "row 5 has 5 cells"),
        (HEAD + "9,3,1\n" + BODY, "row 2 has 3 cells"),
        (HEAD + BODY + '9,1,3,"1\n8,1,3,1\n', "quotation mark in row 5"),
        ("a,a\n1,2\n", "more than one column called 'a'"),
    ],
)
def test_a_broken_file_is_refused(read, content, message):
    with pytest.raises(tk.InputError, match=f"firms.csv.*{message}"):
        read(content)


def test_identifiers_stay_text_without_hints(read):
    table = read("DirectorID,x,y\n1,01,12345678901234567891\nNA,10,12345678901234567892\n3,11,5\n")
    assert table.to_numpy().tolist()[:2] == [["1", "01", "12345678901234567891"], ["NA", "10", "12345678901234567892"]]


@pytest.mark.parametrize(
    "codes", [[2**53, 2**53 + 1], [-(2**53), -(2**53) - 1], [2**64 - 2, 2**64 - 1], ["12E3", "45E1"]], ids=str
)
def test_codes_that_no_float_holds_stay_apart(read, codes):
    assert read(f"a,b\nx,{codes[0]}\ny,{codes[1]}\n")["b"].tolist() == list(map(str, codes))


def test_sixteen_digits_that_a_float_holds_are_an_amount(read):
    assert read("a,b\nx,1700000000000001\ny,1e5\n")["b"].tolist() == [1_700_000_000_000_001, 100_000]


def test_a_bare_dash_is_missing_unless_it_is_named_as_zero(read):
    content = "a,b,c\nx,-,nil\n-,4,2\n"
    assert read(content)["b"].isna().tolist() == [True, False]
    assert read(content.replace("x,-", "x, - "), missing="-")["b"].isna().tolist() == [True, False]
    assert read(content, zero=["-", "Nil"]).fillna("?").to_numpy().tolist() == [["x", 0, 0], ["?", 4, 2]]


def test_advice_does_not_repeat_the_encoding_that_failed(read):
    with pytest.raises(tk.InputError, match=r"not big5 text.*cp950"):
        read("a,b\nx,宏碁\n".encode("cp950"), encoding="big5")
    with pytest.raises(tk.InputError) as refusal:
        read(b"a,b\nx,\x81\n", encoding="windows-1252")
    assert "cp1252" not in str(refusal.value)


def test_named_marks_are_missing_and_rows_keep_their_numbers(read):
    column = read("Ages\n\na,b\nx,-99\n\ny,refused\nz,40\n", missing=[-99, "refused"], row_numbers=True)["b"]
    assert column.fillna(0).to_dict() == {4: 0, 6: 0, 7: 40}


def test_a_workbook_with_two_tables_asks_for_the_sheet(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        CLEAN.head(2).to_excel(book, sheet_name="Old", index=False)
        CLEAN.to_excel(book, sheet_name="New", index=False)
    with pytest.raises(tk.InputError, match="sheet ="):
        tk.read_table(tmp_path / "a.xlsx")
    assert_frame_equal(tk.read_table(tmp_path / "a.xlsx", sheet="new"), CLEAN)


def test_too_many_rows_are_refused(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 2)
    with pytest.raises(tk.InputError, match="3 rows; the limit is 2"):
        read(HEAD + BODY)


@given(st.lists(st.floats(-1e12, 1e12), min_size=1), st.sampled_from([",.", ".,", " ,", "'."]))
def test_formatted_numbers_read_back(values, marks):
    text = pd.Series([f"{value:,.2f}".translate(str.maketrans(",.", marks)) for value in values])
    assert cells.numbers(text, marks[1]).tolist() == [float(f"{value:.2f}") for value in values]


def test_a_cell_merged_down_a_board_holds_for_each_seat(tmp_path):
    seats = pd.DataFrame({"firm": ["A", "A", "B"], "director": ["x", "y", "x"], "age": [50, 60, 50]})
    seats.set_index(["firm", "director"]).to_excel(tmp_path / "a.xlsx", merge_cells=True)
    assert_frame_equal(tk.read_table(tmp_path / "a.xlsx"), seats)
