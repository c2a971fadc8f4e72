import numpy as np
import pandas as pd
import pytest

import toolkit as tk
from toolkit.io.settings import ReadSettings
from toolkit.study.opening import open_table_study

pytestmark = pytest.mark.xdist_group("any table")


@pytest.fixture(scope="module")
def shops():
    """A synthetic table with two kinds of row, an identifier, a text column, a gap, and a column called cluster."""
    rng = np.random.default_rng(0)
    big = np.arange(60) % 3 == 0
    table = pd.DataFrame(
        {
            "code": [f"{i:03}" for i in range(60)],
            "área m2": rng.normal(100 + 400 * big, 20).round(2),
            "staff": rng.normal(5 + 30 * big, 2).round(1),
            "place": np.where(big, "mall", "=street"),
            "cluster": np.where(big, "old A", "old B"),
        }
    )
    table.loc[7, "staff"] = np.nan
    return table


def test_labels_are_the_inputs_rows_with_a_cluster(shops, boardlens, tmp_path):
    shops.to_csv(tmp_path / "shops.csv", index=False, sep=";", decimal=",")
    result = boardlens("cluster", tmp_path / "shops.csv", "--out", tmp_path, "--quick")
    assert result.exit_code == 0, result.output
    for words in ("numbers: área m2 and staff", "categories: place", "code (identifier)", "gower", "row 9"):
        assert words in result.output
    labels = pd.read_csv(tmp_path / "labels.csv", dtype={"code": str})
    assert labels["code"].equals(shops["code"])
    assert labels["earlier_cluster"].equals(shops["cluster"])
    assert set(labels["place"]) == {"mall", "'=street"}
    assert labels["cluster"].isna().tolist() == shops["staff"].isna().tolist()
    assert tk.adjusted_rand(labels["cluster"].dropna(), shops["cluster"].drop(7)) == 1
    assert "The data has clusters" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--measure", "jaccard"], "jaccard does not suit"),
        (["--use", "stuff"], "Did you mean 'staff'"),
        (["--use", "staff", "--drop", "staff"], "no column is left"),
        (["--scaling", "minmax"], "'range'"),
    ],
)
def test_bad_choices_are_refused(shops, boardlens, tmp_path, options, words):
    shops.to_csv(tmp_path / "shops.csv", index=False)
    result = boardlens("cluster", tmp_path / "shops.csv", "--out", tmp_path / "out", "--quick", *options)
    assert result.exit_code == 2
    assert words in result.output


def test_the_input_is_not_overwritten_by_its_own_labels(boardlens, tmp_path):
    path = tmp_path / "labels.csv"
    path.write_text("x\n1.5\n2.5\n10.5\n11.5\n")
    result = boardlens("cluster", path, "--out", tmp_path, "--quick")
    assert result.exit_code == 2
    assert "would replace your input" in result.output
    assert path.read_text() == "x\n1.5\n2.5\n10.5\n11.5\n"


def test_any_algorithm_of_the_registry_can_be_an_input(shops, boardlens, tmp_path):
    shops.to_csv(tmp_path / "shops.csv", index=False)
    result = boardlens("cluster", tmp_path / "shops.csv", "--out", tmp_path, "--quick", "--input", "hdbscan")
    assert result.exit_code == 0, result.output
    assert tk.adjusted_rand(pd.read_csv(tmp_path / "labels.csv")["cluster"].dropna(), shops["cluster"].drop(7)) == 1
    assert "HDBSCAN" in (tmp_path / "report.html").read_text(encoding="utf-8").partition('id="methods"')[2]


def test_the_way_a_file_is_read_is_part_of_the_caches_key(shops, tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        for name in "ab":
            shops[["área m2"]].assign(staff=shops["staff"] + len(book.sheets)).to_excel(
                book, sheet_name=name, index=False
            )
    assert len({open_table_study(tmp_path / "t.xlsx", ReadSettings(sheet=name)).key for name in "ab"}) == 2


def test_the_groups_may_be_called_cluster(shops, tmp_path):
    shops.assign(cluster=np.arange(60) % 30).to_csv(tmp_path / "t.csv", index=False)
    main = open_table_study(tmp_path / "t.csv", ReadSettings(), groups="cluster", quick=True).main
    assert len(main.firm_labels) == 30
