import csv
import re
import subprocess
import time
from zipfile import ZipFile

import docx
import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import toolkit as tk
from toolkit.plot.style import axes
from toolkit.report.paper import PaperTable, save_figure, write_csv, write_paper
from toolkit.report.paper.layout import page_parts

NAMES = ["=1+1", "{=A1}", "<b>&amp;", r"[x] 5% $ #_~^\input{x}", "Société Łódź Nguyễn", "台積電", "≥ χ² ± −", "a\x00b"]
METHODS = "Tests at 5% & more.\n\n=Second paragraph."


def tables():
    random = np.random.default_rng(0)
    names = pd.DataFrame({"name": NAMES, "=p": np.linspace(0, 1 / 3, len(NAMES)), "far": np.inf})
    fits = pd.MultiIndex.from_product([["all", "outside", "independent"], ["seats", "directors"], ["partial", "full"]])
    terms = [f"Government-linked company {i}" for i in range(30)]
    wide = pd.DataFrame(random.normal(size=(30, 12)), terms, fits)
    shown = wide.iloc[np.repeat(range(30), 2)].map("{:.3f}***".format).set_axis([x for t in terms for x in (t, "")])
    rows = pd.MultiIndex.from_product([["all", "outside"], range(60)], names=["sample", "cluster"])
    return [
        PaperTable("names", "Names & <signs>", names, "=A note on 5%."),
        PaperTable("twelve_fits", "Twelve fits", wide, "Errors are clustered. " * 20, shown),
        PaperTable("long", "Long", pd.DataFrame({"gap": random.normal(size=120)}, rows)),
        PaperTable("wider", "Wider", pd.DataFrame(random.normal(size=(3, 45))).add_prefix("v")),
        PaperTable("empty", "Empty", pd.DataFrame({"gap": []})),
    ]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("paper")
    write_paper(tables(), METHODS, path)
    return path


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def read_cells(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_the_same_tables_give_the_same_bytes_a_year_later(folder, tmp_path, monkeypatch):
    later = time.time() + 365 * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    write_paper(tables(), METHODS, tmp_path)
    assert contents(tmp_path) == contents(folder)
    for name in ("tables.xlsx", "tables.docx"):
        with ZipFile(folder / "paper" / name) as parts:
            assert {part.date_time[0] for part in parts.infolist()} == {1980}
            assert set(re.findall(rb">(\d{4})-\d\d-", parts.read("docProps/core.xml"))) == {b"1980"}


def test_csv_disarms_text_and_leaves_numbers(tmp_path):
    text = ["=1+1", " @x", "-1+2", "\t1", "-1.5", "-"]
    frame = pd.DataFrame({"=a": text, "kind": pd.Categorical(text), "n": -1 / 3}, pd.Index(text, name="+id"))
    write_csv(frame, tmp_path / "t.csv")
    safe = ["'=1+1", "' @x", "'-1+2", "'\t1", "-1.5", "-"]
    rows = [[cell] * 3 + ["-0.3333333333333333"] for cell in safe]
    assert read_cells(tmp_path / "t.csv") == [["'+id", "'=a", "kind", "n"], *rows]


@pytest.mark.parametrize(("name", "start"), [("Acme", b"name"), ("Société", b"\xef\xbb\xbfname")])
def test_csv_has_a_byte_order_mark_only_where_excel_needs_one(tmp_path, name, start):
    write_csv(pd.DataFrame({"name": [name]}), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_bytes().startswith(start)


@given(st.text("=+-@ \t\r\n,\"'aé台", min_size=1), st.floats(allow_nan=False))
def test_csv_loses_nothing(tmp_path_factory, text, value):
    path = tmp_path_factory.getbasetemp() / "round.csv"
    write_csv(pd.DataFrame({"text": [text], "value": [value]}), path)
    cell, digits = read_cells(path)[1]
    assert cell in (text, f"'{text}")
    assert len(cell) == 1 or cell[0] not in "=+-@"
    assert float(digits) == value


def test_the_workbook_holds_numbers_and_text_but_no_formula(folder):
    book = openpyxl.load_workbook(folder / "paper" / "tables.xlsx")
    assert {cell.data_type for sheet in book for row in sheet for cell in row} == {"s", "n"}
    assert [cell.value for cell in book["names"]["A"][3:10]] == NAMES[:7]
    values = [row[1:] for row in book["twelve_fits"].iter_rows(6, 35, values_only=True)]
    np.testing.assert_allclose(values, tables()[1].frame, rtol=1e-15)
    assert book.worksheets[0]["A3"].value == "=Second paragraph."


def test_word_holds_the_methods_and_every_row(folder):
    document = docx.Document(folder / "paper" / "tables.docx")
    assert [paragraph.text for paragraph in document.paragraphs[1:3]] == METHODS.split("\n\n")
    assert [cell.text for cell in document.tables[0].columns[0].cells[1:8]] == NAMES[:7]
    assert [cell.text for cell in document.tables[1].rows[-1].cells[1:]] == tables()[1].shown.iloc[-1].tolist()


def compiled(folder, program):
    run = subprocess.run(
        [program("pdflatex"), "-halt-on-error", "-interaction=batchmode", "tables.tex"], cwd=folder, capture_output=True
    )
    log = (folder / "tables.log").read_text(encoding="latin-1")
    assert run.returncode == 0, log[-1500:]
    assert re.findall("Overfull|too large|Missing character", log) == []
    command = [program("pdftotext"), "-layout", "tables.pdf", "-"]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=True).stdout


def test_latex_compiles_and_every_cell_is_on_a_page(tmp_path, program):
    write_paper(tables(), METHODS, tmp_path)
    text = compiled(tmp_path / "paper", program)
    assert all(cell.strip("-*") in text for cell in tables()[1].shown.to_numpy().flat)
    assert all(word in text for word in ["V44", "<b>&amp;", "input{x}", "53F0", "(continued)"])
    assert "XeLaTeX" in (tmp_path / "paper" / "latex" / "names.tex").read_text(encoding="utf-8")


def test_no_character_stops_latex(tmp_path, program):
    codes = [*range(0x530), *range(0x1E00, 0x1F00), *range(0x2000, 0x2300), 0x1F600]
    lines = [" ".join(map(chr, codes[i : i + 12])) for i in range(0, len(codes), 12)]
    write_paper([PaperTable("all", "All", pd.DataFrame({"text": lines}))], "", tmp_path)
    assert "1F600" in compiled(tmp_path / "paper", program)


def test_a_figure_is_saved_reproducibly_at_300_dpi(tmp_path):
    for name in ("a", "b"):
        save_figure(axes(None, "A line", height=2, width=3).plot([1, 2])[0].axes, tmp_path / name / "fig.1")
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    with Image.open(tmp_path / "a" / "fig.1.png") as image:
        assert image.size == (900, 600)
    assert not re.search(rb"CreationDate|/Type3", (tmp_path / "a" / "fig.1.pdf").read_bytes())


def test_names_that_cannot_be_files_are_refused(tmp_path):
    with pytest.raises(tk.InputError, match="cannot name a file"):
        PaperTable("../up", "Title", pd.DataFrame())
    with pytest.raises(tk.InputError, match="More than one table"):
        write_paper(tables()[:1] * 2, "", tmp_path)


def test_a_table_too_wide_for_a_page_is_cut_between_its_groups():
    columns = pd.MultiIndex.from_product([["all", "outside", "independent"], range(5)])
    parts = page_parts(PaperTable("wide", "Wide", pd.DataFrame(-1e8 / 3, ["term"], columns)).grid())
    assert [[path[0] for path in part.headings[1:]] for part in parts] == [
        ["All"] * 5 + ["Outside"] * 5,
        ["Independent"] * 5,
    ]


def test_a_workbook_that_cannot_be_written_is_an_os_error(tmp_path):
    (tmp_path / "paper" / "tables.xlsx").mkdir(parents=True)
    with pytest.raises(OSError):
        write_paper(tables()[:1], METHODS, tmp_path)
