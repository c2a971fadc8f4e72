"""A newcomer's slips at the command line, and whether each message's remedy works. All data is synthetic."""

import re
import shlex
import tomllib
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
from pyarrow import parquet

import toolkit as tk
from toolkit import cli
from toolkit.cluster.ensemble import steps
from toolkit.cluster.mixture import runs
from toolkit.io.settings import ReadSettings
from toolkit.report import outputs
from toolkit.report.manifest import ASSIGNMENTS, LABELS, output_folder
from toolkit.report.paper import write_csv
from toolkit.study.opening import open_table_study
from toolkit.study.settings import settings_from

pytestmark = pytest.mark.xdist_group("journeys")
SIZES = [1.5, 2.25, 3.5, 2.75, 11.5, 12.25, 13.5, 12.75]


@pytest.fixture
def prepare(boardlens, monkeypatch, tmp_path):
    """`boardlens cluster` on some text, up to the first long step."""
    monkeypatch.setattr(outputs, "write_study", lambda study, out: out)
    monkeypatch.setattr(cli, "_conclude", lambda study, report: None)

    def run(text, *options, encoding="utf-8"):
        (tmp_path / "t.csv").write_text(text, encoding=encoding)
        return boardlens("cluster", tmp_path / "t.csv", "--out", tmp_path / "out", *options)

    return run


def beside_sizes(name, cells):
    return pd.DataFrame({"size": SIZES, name: cells}).to_csv(index=False)


@pytest.fixture
def market(tmp_path):
    rng = np.random.default_rng(0)
    firms = pd.DataFrame({"tic": [f"T{i}" for i in range(30)], "assets": rng.normal(50, 9, 30).round(2)})
    people = np.concatenate([rng.choice(120, 5, replace=False) for _ in range(30)])
    return pd.DataFrame({"DirectorID": people, "Ticker": firms["tic"].repeat(5).array}), firms


@pytest.mark.parametrize(
    ("text", "encoding", "remedy"),
    [
        (beside_sizes("área", SIZES[::-1]), "cp1252", "--encoding cp1252"),
        ("a;b\n1,234;2\n2,345;3\n5,678;9\n", "utf-8", "--decimal ,"),
        ("a\tb,c\n" + "1\t2,5\n2\t3,5\n7\t9,5\n", "utf-8", r"--separator '\t'"),
        (beside_sizes("zone", ["NA", "EU"] * 4), "utf-8", "--missing ''"),
        (beside_sizes("my grade", ["1", "2", "3", "3a"] * 2), "utf-8", "--text 'my grade'"),
    ],
)
def test_a_remedy_is_an_option_that_works(prepare, text, encoding, remedy):
    refused = prepare(text, encoding=encoding)
    assert refused.exit_code == 2
    assert remedy.split()[0] in refused.output
    assert " = " not in refused.output
    mended = prepare(text, *shlex.split(remedy), encoding=encoding)
    assert mended.exit_code == 0, mended.output


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        (beside_sizes("sales", [-99, 5, 8, 7, 6, 5, 4, 9]), [], "'sales' is -99 in row 2"),
        (beside_sizes("opened", range(43843, 43979, 17)), [], "opened may be dates"),
        (beside_sizes("listed", ["yes", "yes", "yes", ""] * 2), [], "listed (yes or empty"),
        (beside_sizes("x", SIZES), ["--text", "y"], "no column 'y', which --text names"),
        (beside_sizes("zip", [f"0{i}" for i in range(8)]), ["--use", "zip", "--numbers", "zip"], "as numbers: zip"),
        (beside_sizes("x", SIZES), ["--measure", "jaccard"], "t.csv: The measure jaccard"),
        (pd.DataFrame(np.outer(SIZES, range(1, 102))).add_prefix("x").to_csv(index=False), [], "with --use"),
    ],
)
def test_cluster_says_what_it_met(prepare, text, options, words):
    assert words in prepare(text, *options).output


def test_spellings_of_a_category_are_one(tmp_path):
    (tmp_path / "t.csv").write_text(
        beside_sizes("zone", ["South", "South", "south", "South.", "Ｓouth", "N", "N", "N"]), encoding="utf-8"
    )
    assert open_table_study(tmp_path / "t.csv", ReadSettings()).dataset.frame["zone"].nunique() == 2


def write_ods(table, path):
    def cell(value):
        if value is None:
            return "<table:table-cell/>"
        kind = '"string"' if isinstance(value, str) else f'"float" office:value="{value}"'
        return f"<table:table-cell office:value-type={kind}><text:p>{value}</text:p></table:table-cell>"

    rows = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in [table, *table.values])
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="Sheet1">{rows}</table:table>')


@pytest.mark.parametrize("ending", ["csv", "xlsx", "ods", "dta", "sav", "parquet"])
def test_labels_give_back_the_files_values(tmp_path, ending):
    long = 2**60 + 1 if ending in ("csv", "parquet") else 123456789012
    columns = {"code": ["007", "NA"] * 4, "size": SIZES, "staff": [7, None] * 4, "reg_id": [long, None] * 4}
    table, path = pd.DataFrame(columns, dtype=object), tmp_path / f"t.{ending}"
    typed = table.astype({"size": float, "staff": float, "reg_id": float})
    {
        "csv": lambda: table.to_csv(path, index=False),
        "xlsx": lambda: table.to_excel(path, index=False),
        "ods": lambda: write_ods(table, path),
        "dta": lambda: typed.to_stata(path, write_index=False),
        "sav": lambda: pyreadstat.write_sav(typed, path),
        "parquet": lambda: parquet.write_table(pa.table(columns), path),
    }[ending]()
    write_csv(open_table_study(path, ReadSettings(), use=["size"], quick=True).assignments(), tmp_path / LABELS)
    written = pd.read_csv(tmp_path / LABELS, dtype=str, keep_default_na=False)
    assert written.iloc[:, :4].to_csv() == table.to_csv()


def test_a_sheet_by_its_position(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        for name in "ab":
            pd.DataFrame({name: SIZES, "x": SIZES}).to_excel(book, sheet_name=name, index=False)
    assert "b" in open_table_study(tmp_path / "t.xlsx", ReadSettings(sheet="2")).data.cells


@pytest.mark.parametrize("seats_have_years", [True, False])
def test_two_vendors_tables_are_matched_and_the_next_command_works(boardlens, market, tmp_path, seats_have_years):
    seats, firms = market
    (seats.assign(year=2019) if seats_have_years else seats).to_csv(tmp_path / "s.csv", index=False)
    pd.concat([firms.assign(fyear=2018, assets=1.5), firms.assign(fyear=2019)]).to_csv(tmp_path / "f.csv", index=False)
    made = boardlens("init", tmp_path / "my study", "--from", tmp_path / "s.csv", tmp_path / "f.csv")
    study_file = tmp_path / "my study" / "study.toml"
    data = tomllib.loads(study_file.read_text(encoding="utf-8"))["data"]
    assert (data["firm_id_in_firms"], data["year_column_in_firms"], data["year"]) == ("tic", "fyear", 2019)
    assert tk.open_study(study_file).boards.seats.groupby("firm_id")["assets"].first().to_dict() == dict(firms.values)
    assert "150 seats" in boardlens(*shlex.split(re.search("boardlens (check .*)", made.output)[1])).output


def test_a_firms_table_without_the_key_names_the_setting(market):
    seats, firms = market
    settings = {"data": {"director_id": "DirectorID", "firm_id": "Ticker"}, "clustering": {"features": ["assets"]}}
    with pytest.raises(tk.InputError, match='firm_id_in_firms = "tic"'):
        tk.open_study(settings, seats=seats, firms=firms)


def test_a_draft_takes_a_column_declared_as_text(boardlens, market, tmp_path):
    seats = market[0].merge(market[1].rename(columns={"tic": "Ticker"}))
    seats.assign(grade=["1", "2", "3", "3", "3a"] * 30).to_csv(tmp_path / "s.csv", index=False)
    boardlens("init", tmp_path / "new", "--from", tmp_path / "s.csv", "--text", "grade")
    assert tk.open_study(tmp_path / "new" / "study.toml").settings.regression.director == ("category(grade)",)


def test_a_draft_explains_firm_values_typed_once(boardlens, market, tmp_path):
    seats = market[0].merge(market[1].rename(columns={"tic": "Ticker"}))
    seats.assign(assets=seats["assets"].mask(seats["Ticker"].duplicated())).to_csv(tmp_path / "s.csv", index=False)
    assert "fill it in for every seat" in boardlens("init", tmp_path / "new", "--from", tmp_path / "s.csv").output


@pytest.mark.parametrize(
    ("tables", "limit", "words"),
    [
        ({}, (steps, "MAX_DISTINCT"), "200 firms with distinct values; the limit is 100"),
        ({"consensus": {"inputs": ["average:silhouette"]}}, (steps, "MATRIX_UP_TO"), "limit for average is 100"),
        ({}, (runs, "_MOST_BYTES"), "A mixture of 200 distinct rows"),
        ({"regression": {"family": "truncated_poisson", "shift": 1}}, None, "set shift = 0"),
        ({"clustering": {"measure": "jaccard"}}, None, "jaccard does not suit"),
    ],
)
def test_a_run_is_refused_before_any_step_and_by_check_too(
    boardlens, own_copy, edit, monkeypatch, tmp_path, tables, limit, words
):
    edit(own_copy, **tables)
    if limit:
        monkeypatch.setattr(*limit, 100)
    monkeypatch.setattr("toolkit.study.sample.Sample.fit", None)
    run, check = boardlens("run", own_copy, "--out", tmp_path / "out"), boardlens("check", own_copy)
    assert (run.exit_code, check.exit_code) == (2, 2)
    assert all(words in result.output and "seats.csv, sample 'all'" in result.output for result in (run, check))


def test_too_many_rows_to_cluster(prepare, monkeypatch):
    monkeypatch.setattr(steps, "MAX_DISTINCT", 7)
    assert "t.csv: It has 8 rows with distinct values; the limit is 7" in prepare(beside_sizes("x", SIZES)).output


@pytest.mark.parametrize(
    ("people", "rule", "words"),
    [(range(150), {}, "Every director holds one seat"), (None, {"firm_id": "T3"}, "only one firm")],
)
def test_a_sample_with_nothing_to_compare(market, people, rule, words):
    seats, firms = market[0].set_axis(["director_id", "firm_id"], axis=1), market[1].rename(columns={"tic": "firm_id"})
    seats = seats.assign(director_id=people) if people else seats
    with pytest.raises(tk.InputError, match=words):
        tk.run_study({"samples": {"few": rule}, "clustering": {"features": ["assets"]}}, seats=seats, firms=firms)


def write(out, table, *others):
    with output_folder(out, settings_from({"clustering": {"features": ["x"]}}), False, {}, [], table) as folder:
        for name in (table, "report.html", *others):
            (folder / name).write_text("output")


@pytest.mark.parametrize("name", ["report.html", "manifest.json", "gaps.png"])
def test_a_file_that_no_run_wrote_is_never_replaced(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(tk.InputError, match=f"your own {name}"):
        write(tmp_path, ASSIGNMENTS, "gaps.png")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "mine"}


def test_a_study_replaces_a_study_but_clusters_do_not(tmp_path):
    write(tmp_path, ASSIGNMENTS, "old.png")
    write(tmp_path, ASSIGNMENTS, "new.png")
    with pytest.raises(tk.InputError, match="another command"):
        write(tmp_path, LABELS)
    assert {path.name for path in tmp_path.iterdir()} == {ASSIGNMENTS, "report.html", "manifest.json", "new.png"}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["check", "s.csv"], "boardlens init my-study --from s.csv"),
        (["check", "."], "is a folder"),
        (["cluster", ".", "--out", "o"], "is a folder"),
        (["init", "--from", "s.csv", "s.csv"], "Name a folder"),
        (["init", "new", "--encoding", "big5"], "go with --from"),
        (["init", "x" * 300], "Check the path"),
    ],
)
def test_a_slip_in_a_command(boardlens, tmp_path, monkeypatch, arguments, words):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "s.csv").write_text("a,b\n1,2\n")
    result = boardlens(*arguments)
    assert result.exit_code == 2
    assert words in result.output


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("seed =\u00a01", "no-break space"),
        ("seed = 1\nseed = 2\n", "only once"),
        ("synthetic = True\n", "The line is: synthetic = True"),
        ('seed = "1"', "without quotes"),
        ("", "List them under [clustering]"),
    ],
)
def test_a_slip_in_a_study_file(boardlens, tmp_path, text, words):
    (tmp_path / "study.toml").write_text(text, encoding="utf-8")
    assert words in boardlens("check", tmp_path / "study.toml").output


def test_categories_as_features_point_to_gower(market):
    seats, firms = market[0].set_axis(["director_id", "firm_id"], axis=1), market[1].rename(columns={"tic": "firm_id"})
    with pytest.raises(tk.InputError, match='measure = "gower"'):
        tk.open_study({"clustering": {"features": ["kind"]}}, seats=seats, firms=firms.assign(kind=["a", "b"] * 15))
