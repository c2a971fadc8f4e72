import re
import subprocess

import numpy as np
import pandas as pd
import pytest
from legibility import assert_legible

import toolkit as tk
from toolkit.plot.palette import cluster_colour
from toolkit.report import outputs
from toolkit.report.figures import closing_figures, sample_figures
from toolkit.report.paper.delimited import write_for_merging

pytestmark = pytest.mark.xdist_group("report")

SIZE = "Market value before extraordinary items (Société)"
SETTINGS = {
    "synthetic": True,
    "samples": {"all": {}, "independent": {"independent": 1}},
    "clustering": {"features": ["log(market_value)", "gti", "pH", "family_firm"], "max_k": 5, "restarts": 5},
    "consensus": {"max_k": 5},
    "regression": {"director": ["age", "female"]},
    "ladder": {"Base": {"terms": ["age"]}, "Within": {"terms": ["age"], "absorb": ["country"]}},
    "report": {"measures": ["manhattan"]},
    "tables": {"stars": [0.1, 0.05, 0.01], "beneath": "z"},
    "checks": {"shuffles": 19, "placebo_draws": 0, "resamples": 0, "robustness": False},
    "labels": {"market_value": SIZE, "gti": "公司治理評分", "family_firm": "Big Family"},
}
_CHOOSE = """name => [...document.querySelectorAll("label")]
    .filter(label => label.textContent == name).forEach(label => label.click())"""
_UNFOLD = "() => document.querySelectorAll('details').forEach(fold => fold.open = true)"
_SECTION = "id => document.getElementById(id).parentElement.innerText"


@pytest.fixture(scope="module")
def study():
    market = tk.example_market(3, types=3, firms=120)
    return tk.open_study(SETTINGS, seats=market.seats, firms=market.firms.rename(columns={"firm_age": "pH"}))


@pytest.fixture(scope="module")
def folder(study, tmp_path_factory):
    with tk.workers(1):
        return tk.write_study(study, tmp_path_factory.mktemp("report")).parent


@pytest.fixture
def page(either_page, folder):
    either_page.goto("about:blank")
    either_page.goto((folder / "report.html").as_uri())
    either_page.set_viewport_size({"width": 390, "height": 844})
    return either_page


def gaps_of(sample):
    return [f"{gap:+.2f}".replace("-", "−") for gap in sample.comparison().table["gap"] if abs(gap) > 0.005]


def test_the_page_passes_the_checks_of_every_page(open_page, folder):
    assert open_page(folder / "report.html").locator(".linked").count() == 1


def test_one_control_moves_every_section_to_a_sample_and_stays_in_reach(page, study):
    page.evaluate(_UNFOLD)
    for name, sample in reversed(study.samples.items()):
        page.evaluate(_CHOOSE, name.title())
        assert study.answer_for(sample).headline in page.evaluate(_SECTION, "the-answer")
        assert all(gap in page.evaluate(_SECTION, "actual-against-predicted") for gap in gaps_of(sample))
        assert all(f"{size:,}" in page.evaluate(_SECTION, "the-clusters") for size in sample.profiles.sizes)
        regressions = page.evaluate(_SECTION, "what-predicts-directorships")
        assert [f"{len(each.seats):,}" in regressions for each in study.samples.values()] == [
            each is sample for each in study.samples.values()
        ]
    at_the_end = (
        "() => (scrollTo(0, 1e6), [scrollY > 3000, document.querySelector('.linked').getBoundingClientRect().top])"
    )
    assert page.evaluate(at_the_end) == [True, 0]


def test_the_measure_control_shows_each_view_of_the_chosen_sample(page, study):
    page.evaluate(_UNFOLD)
    for name, sample in study.samples.items():
        page.evaluate(_CHOOSE, name.title())
        views = study.views(sample)
        assert len(views) == 2
        for title, view in views.items():
            page.evaluate(_CHOOSE, title)
            text = page.evaluate(_SECTION, "under-another-measure")
            assert all(words in text for words in [view.effort, *gaps_of(view.sample), *view.sample.profiles.names])
            assert ("adjusted Rand" in text) == (view.sample is not sample)


def test_a_phone_shows_the_answer_at_once_and_every_result_without_scrolling_sideways(page):
    assert page.evaluate("() => document.querySelector('.answer strong').getBoundingClientRect().bottom") < 700
    page.evaluate(_UNFOLD)
    too_wide = """() => [document.documentElement, ...document.querySelectorAll(".marks, .figure, .marks td")]
        .filter(box => box.scrollWidth > box.clientWidth + 1).map(box => box.outerHTML.slice(0, 80))"""
    assert page.evaluate(too_wide) == []


def test_a_printout_holds_one_sample_and_strands_no_heading(open_page, folder, study, program, tmp_path):
    page = open_page(folder / "report.html")
    page.get_by_label("Independent").check()
    page.pdf(path=tmp_path / "report.pdf", format="A4")
    command = [program("pdftotext"), "-layout", tmp_path / "report.pdf", "-"]
    sheets = subprocess.run(command, capture_output=True, encoding="utf-8").stdout.strip().split("\f")
    assert re.search(r"Sample\s+Independent", sheets[0])
    assert "Log-likelihood" in "".join(sheets)
    headings = set(page.locator("h2, h3, summary").all_text_contents())
    assert not headings & {sheet.strip().splitlines()[-1].strip() for sheet in sheets}


def test_profiles_are_text_as_typed_and_a_cluster_keeps_its_colour(folder):
    html = (folder / "report.html").read_text(encoding="utf-8")
    for name in ("pH", "公司治理評分", "Big Family"):
        assert f">{name}</th>" in html
    assert "Big Family" in html.partition('id="methods"')[2]
    assert "big Family" not in html
    chips = set(re.findall(r'class="chip" style="--c:(#\w+)">(\d+)<', html))
    assert chips == {(cluster_colour(int(number)), number) for _, number in chips} != set()
    assert "in advance" not in html
    assert "&lt;span" not in html


@pytest.mark.filterwarnings("ignore:Glyph .* missing")
def test_every_figure_of_a_study_can_be_read(study):
    for drawn in [*sample_figures(study, study.main), *closing_figures(study)]:
        assert_legible(drawn.plot)


def test_the_tables_follow_their_settings(folder, study):
    latex = (folder / "paper" / "latex" / "ladder.tex").read_text(encoding="utf-8")
    assert "z-statistics" in latex and "0.1." in latex
    assert re.search(r"Country effects & No.* & Yes", latex)
    statistics = pd.read_csv(folder / "tables" / "descriptives.csv", index_col=[0, 1], encoding="utf-8-sig")
    quartiles = np.percentile(study.main.seats["age"], [25, 50, 75])
    assert statistics.loc[("Seats", "Age"), ["P25", "median", "P75"]].tolist() == quartiles.tolist()
    parts = pd.read_csv(folder / "tables" / "decomposition.csv")
    assert np.allclose(parts["difference"], parts[["directors", "firms", "gap"]].sum(axis=1))


def test_an_unchanged_study_is_copied_from_the_cache(study, folder, tmp_path, monkeypatch):
    monkeypatch.setattr(outputs, "study_page", None)
    assert tk.write_study(study, tmp_path).read_bytes() == (folder / "report.html").read_bytes()


def test_the_table_of_firms_reads_back_from_each_format(tmp_path):
    firms = pd.DataFrame(
        {
            "firm_id": ["007", "台積電"],
            "log(size)": [1.5, np.nan],
            "log size": [2, 3],
            "2nd": [True, False],
            "long": pd.array([1, None], "Int64"),
            "sector": pd.Categorical(["bank", None]),
        }
    )
    write_for_merging(firms, tmp_path / "firms")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "firms.parquet"), firms)
    with pd.read_stata(tmp_path / "firms.dta", iterator=True) as file:
        stata, labels = file.read(), file.variable_labels()
    assert list(stata) == ["firm_id", "log_size", "log_size_2", "_2nd", "_long", "sector"]
    assert labels["log_size"] == "log(size)"
    assert stata.iloc[0].tolist() == ["007", 1.5, 2, 1, 1, "bank"]
    assert stata.iloc[1].isna().tolist() == [False, True, False, False, True, False]


def test_a_panel_gets_its_years_and_a_missing_font_is_named_on_every_run(open_page, tmp_path):
    tk.write_example_panel(tmp_path / "market", types=3, firms=60, years=3)
    settings = tk.open_study(tmp_path / "market" / "study.toml").settings
    unheld = "\U0010fffd"
    changed = settings.changed(
        samples={"all": {}},
        clustering={"max_k": 4, "restarts": 3},
        consensus={"inputs": ["kmeans:silhouette", "ward:silhouette"], "max_k": 4},
        report={"measures": []},
        checks={"shuffles": 0, "placebo_draws": 0, "resamples": 0, "robustness": False},
        labels=dict.fromkeys(settings.columns, f"Size {unheld}"),
        data={name: str(tmp_path / "market" / getattr(settings.data, name)) for name in ("seats", "firms")},
    )
    study = tk.open_study(changed, cache=tmp_path / "cache")
    with tk.workers(1), pytest.warns(UserWarning, match=f"No installed font holds {unheld}"):
        report = tk.write_study(study, tmp_path / "out")
    assert not list((tmp_path / "cache").glob("files-*"))
    page = open_page(report)
    page.evaluate(_UNFOLD)
    moves = pd.read_csv(report.parent / "tables" / "transitions.csv")
    stayed = moves.loc[moves["from"] == moves["to"], "firms"].sum() / moves["firms"].sum()
    years = page.evaluate(_SECTION, "over-the-years")
    assert f"stayed in its cluster in {stayed:.0%}" in years
    assert all(years.count(str(year)) == 2 for year in study.dataset.periods.unique())
    assert page.locator(".linked, #under-another-measure").count() == 0
