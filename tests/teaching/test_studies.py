"""The notebooks on studies that are nothing like the example. They run in this process, and render no figure."""

import ast
import re
from functools import cache
from itertools import product

import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pandas as pd
import pytest
import tomlkit
from markupsafe import Markup

import toolkit as tk
from toolkit import lessons
from toolkit.report.page.switch import Switch
from toolkit.teaching.classroom import NOTEBOOKS

pytestmark = pytest.mark.xdist_group("awkward studies")

PATHS = {int(path.name[:2]): path for path in sorted(NOTEBOOKS.glob("*.ipynb"))}
YEARS = 13  # the notebook that ignores a study of one year
LIGHT = {"max_k": 4, "restarts": 5}
CHECKS = {"shuffles": 19, "placebo_draws": 5, "resamples": 2}
NO_CHECKS = {"shuffles": 0, "placebo_draws": 0, "resamples": 0, "robustness": False}
CROWDED = ["gti", "firm_age", "log(market_value)", "debt_to_assets", "return_volatility", "industry_market_to_book"]
STUDIES = {
    "gower": (40, {"features": ["sector", "firm_age", "log(market_value)"], "measure": "gower"}, ["age"], CHECKS),
    "dozen": (12, {"features": ["gti", "firm_age", "family_firm"]}, ["age", "female"], CHECKS),
    "crowded": (12, {"features": CROWDED}, ["age"], NO_CHECKS),
    "bare": (50, {"features": ["debt_to_assets", "firm_age"]}, [], NO_CHECKS),
}
RUNS = [(name, number) for name in ("gower", "dozen", "bare") for number in PATHS if number != YEARS]
RUNS += [("panel", number) for number in PATHS] + [("crowded", 7)]


@pytest.fixture(scope="module")
def shown(tmp_path_factory):
    """shown(study, notebook) is all that the notebook says of that study, with every option of every control."""

    @cache
    def study_file(name):
        folder = tmp_path_factory.mktemp(name)
        (write_panel if name == "panel" else write_cross_section)(folder, name)
        return folder / "study.toml"

    return cache(lambda name, number: run(PATHS[number], study_file(name)))


def write_cross_section(folder, name):
    size, clustering, director, checks = STUDIES[name]
    market = tk.example_market(firms=50)
    firms = market.firms.head(size).assign(sector=np.resize(["Banks", "Mining", "Retail", "Shipping"], size))
    market.seats.merge(firms).to_csv(folder / "seats.csv", index=False)
    settings = {"data": {"seats": "seats.csv"}, "samples": {"everyone": {}}, "clustering": clustering | LIGHT}
    settings |= {"consensus": {"max_k": 4}, "regression": {"director": director}, "checks": checks}
    (folder / "study.toml").write_text(tomlkit.dumps(settings), encoding="utf-8")


def write_panel(folder, _name):
    tk.write_example_panel(folder, firms=50, years=3)
    settings = tomlkit.parse((folder / "study.toml").read_text(encoding="utf-8"))
    settings["clustering"].update(LIGHT)
    settings.update(samples={"everyone": {}}, consensus={"max_k": 4}, checks=NO_CHECKS)
    (folder / "study.toml").write_text(tomlkit.dumps(settings), encoding="utf-8")


def run(path, study):
    content, names, past_the_study = [], {}, False

    def operate(switch):
        for values in product(*(control.values for control in switch.controls)):
            panel = switch.draw(**{control.name: v for control, v in zip(switch.controls, values, strict=True)})
            content.extend(panel if isinstance(panel, list) else [panel])

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("IPython.display.display", operate)
        patch.setattr(tk, "say", content.append)
        patch.setattr(tk, "show", lambda *parts: content.extend(parts))
        for cell in nbformat.read(path, as_version=4).cells:
            # From the traps on, most cells use data of their own.
            past_the_study |= bool(re.match(r"## (The trap|Traps|Richer)", cell.source))
            if cell.cell_type != "code" or (past_the_study and not re.search(r"(?<!\.)\bmain\b", cell.source)):
                continue
            *statements, last = ast.parse(cell.source.replace("../data/example/study.toml", study.as_posix())).body
            exec(ast.unparse(statements if isinstance(last, ast.Expr) else [*statements, last]), names)
            value = eval(ast.unparse(last), names) if isinstance(last, ast.Expr) else None
            if isinstance(value, Switch) and re.search(r"\b(main|study|parts)\b", cell.source):
                operate(value)
            plt.close("all")
    assert list(names["study"].samples) == ["everyone"]
    text = " ".join(part.striptags() if isinstance(part, Markup) else part for part in content if isinstance(part, str))
    return names, text


@pytest.mark.parametrize(("name", "number"), RUNS)
def test_every_option_has_something_to_show(shown, name, number):
    """An option that does not suit the study would raise its InputError here."""
    _, text = shown(name, number)
    assert ("The data is synthetic" in text) == (name == "panel")
    assert name == "panel" or f"at {STUDIES[name][0]} firms" in text
    assert not re.search(r"\b(nan|inf)\b", text)


@pytest.mark.parametrize(("scaling", "leader"), [("zscore", "sector"), ("none", "firm_age")])
def test_the_feature_with_most_say_is_the_one_that_the_clusters_follow(shown, scaling, leader):
    names, text = shown("gower", 2)
    main = names["main"]
    assert "own measure is Gower" in text
    assert lessons.feature_shares(main, scaling).idxmax() == main.settings.wording.title(leader)
    labels = lessons.recluster(main, measure="euclidean", scaling=scaling)
    cuts = {"sector": main.features["sector"], "firm_age": pd.qcut(main.features["firm_age"], 4, labels=False)}
    assert max(cuts, key=lambda name: tk.adjusted_rand(labels, cuts[name])) == leader


def test_the_map_and_the_mixture_are_described_as_they_were_fitted(shown):
    for number in (4, 7):
        assert "given coordinates" in shown("gower", number)[1]
        assert "given coordinates" not in shown("dozen", number)[1]
    assert "weighted coin for family firm" in shown("dozen", 7)[1]
    assert "No sound fit for k = 2" in shown("crowded", 7)[1]
    assert "coin" not in shown("bare", 7)[1] + shown("gower", 7)[1]


def test_a_panel_is_its_own_example_of_several_years(shown):
    assert "2018 to 2020" in shown("panel", YEARS)[1]
