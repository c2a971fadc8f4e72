import subprocess

import docx
import numpy as np
import openpyxl
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import toolkit as tk


@pytest.fixture(scope="module")
def seats():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"director_id": rng.integers(0, 900, 1500), "firm_id": rng.integers(0, 150, 1500)})
    table = table.assign(age=rng.normal(size=1500), female=rng.integers(0, 2, 1500), industry=table["firm_id"] % 7)
    table["sales"] = rng.uniform(0, 1e9, 1500)
    return table.assign(seats=rng.poisson(np.exp(0.5 + 0.3 * table["age"] - 0.06 * table["female"])))


@pytest.fixture(scope="module")
def ladder(seats):
    formulas = {"Base": "seats ~ age", "Firm": "seats ~ age * female + sales", "Within": "seats ~ age | industry"}
    options = {"cluster": ["director_id", "firm_id"], "labels": {"female": "Woman"}}
    return {name: tk.count_model(formula, seats, **options) for name, formula in formulas.items()}


def test_a_ladder_names_its_effects_and_counts(ladder, seats):
    shown = tk.regression_table(ladder).shown
    assert list(shown) == ["Base", "Firm", "Within"]
    assert shown.loc["Industry effects"].tolist() == ["No", "No", "Yes"]
    assert shown.loc["Age × Woman", "Base"] == ""
    assert shown.loc[["Rows", "Directors", "Firms"], "Base"].tolist() == [
        "1,500",
        f"{seats['director_id'].nunique()}",
        "150",
    ]
    assert "e−" in shown.loc["Sales", "Firm"]


@pytest.mark.parametrize("stars", [(0.1, 0.05, 0.01), (0.05, 0.01, 0.001), (0.5,), ()])
@pytest.mark.parametrize("beneath", ["se", "z"])
def test_cells_are_the_peers_estimates_with_the_stars_asked_for(seats, stars, beneath):
    peer = smf.poisson("seats ~ age + female", seats).fit(disp=False)
    cells = tk.regression_table([tk.count_model("seats ~ age + female", seats)], stars=stars, beneath=beneath).shown[
        "(1)"
    ]
    for i, term in enumerate(peer.params.index):
        under = f"({peer.bse[term]:.3f})" if beneath == "se" else f"({peer.tvalues[term]:.2f})"
        expected = [f"{peer.params[term]:.3f}" + "*" * int(np.sum(peer.pvalues[term] < np.array(stars))), under]
        assert [cell.replace("−", "-") for cell in cells.iloc[2 * i : 2 * i + 2]] == expected


def test_what_differs_between_fits_gets_a_row_and_not_the_note(seats):
    table = tk.regression_table(
        [tk.count_model("seats ~ age", seats), tk.count_model("female ~ age", seats, cluster="firm_id")]
    )
    assert table.shown.loc["Outcome"].tolist() == ["Seats", "Female"]
    assert table.shown.loc["Errors"].tolist() == ["Model-based", "Clustered by firm"]
    assert "clustered" not in table.note


def test_all_four_formats_hold_the_table(ladder, tmp_path, program):
    table = tk.regression_table(ladder, tmp_path, name="ladder")
    age, cell = ladder["Base"].table.loc["age"], table.shown.loc["Age", "Base"]
    numbers = pd.read_csv(tmp_path / "ladder.csv", index_col=[0, 1], encoding="utf-8-sig")
    assert numbers.loc["Age", "Base"].tolist() == pytest.approx(age[["coef", "se", "p"]].tolist(), rel=1e-12)
    rows = {row[0].value: row for row in openpyxl.load_workbook(tmp_path / "ladder.xlsx")["ladder"].rows}
    assert (rows["Age"][1].value, rows["Industry effects"][3].value) == (pytest.approx(age["coef"]), "Yes")
    assert '0.000"***"' in rows["Age"][1].number_format
    assert ["Age", cell] in [
        [c.text for c in row.cells[:2]] for row in docx.Document(tmp_path / "ladder.docx").tables[0].rows
    ]
    packages = r"\usepackage[T1]{fontenc}\usepackage{amssymb,array,booktabs,graphicx,pdflscape}"
    (tmp_path / "main.tex").write_text(
        rf"\documentclass{{article}}{packages}\begin{{document}}\input{{ladder}}\end{{document}}"
    )
    subprocess.run([program("pdflatex"), "-halt-on-error", "main"], cwd=tmp_path, check=True, capture_output=True)
    text = subprocess.run([program("pdftotext"), "main.pdf", "-"], cwd=tmp_path, capture_output=True, text=True).stdout
    assert cell.rstrip("*") in text


@pytest.mark.parametrize(
    "options", [{"fits": []}, {"fits": "fit"}, {"stars": 0.05}, {"stars": (10, 5, 1)}, {"beneath": "t"}]
)
def test_bad_arguments_are_refused(ladder, options):
    with pytest.raises(tk.InputError):
        tk.regression_table(**{"fits": ladder, **options})
