import html
import json
import os
import re
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from hashlib import sha256

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import toolkit as tk
from toolkit.report import outputs

pytestmark = pytest.mark.xdist_group("run")


def rewritten(study_file):
    """The study with its steps in the cache, but not its finished files."""
    study = tk.open_study(study_file)
    return replace(study, settings=study.settings.changed(source="Another line of credit."))


def test_assignments_hold_true_counts_and_the_peers_predictions(small_market, finished):
    seats = pd.read_csv(small_market.parent / "seats.csv")
    assignments = pd.read_csv(finished / "assignments.csv")
    assert list(assignments) == [
        *["sample", "director_id", "firm_id", "cluster", "confidence"],
        *["directorships", "predicted_partial", "predicted_full"],
    ]
    independent = assignments[assignments["sample"] == "independent"].merge(seats)
    assert len(independent) == seats["independent"].sum()
    assert independent["directorships"].equals(independent["director_id"].map(seats["director_id"].value_counts()))
    terms = list(tk.open_study(small_market).settings.regression.director)
    peer = sm.GLM(independent["directorships"], sm.add_constant(independent[terms]), sm.families.Poisson()).fit()
    assert np.allclose(independent["predicted_partial"], peer.fittedvalues)


def test_the_comparison_follows_from_the_assignments(finished):
    assignments = pd.read_csv(finished / "assignments.csv")
    comparison = pd.read_csv(finished / "tables" / "comparison.csv").query("unit == 'seat' and model == 'full'")
    means = assignments.groupby(["sample", "cluster"])[["directorships", "predicted_full"]].mean()
    assert np.allclose(comparison.set_index(["sample", "cluster"]).loc[means.index, ["actual", "predicted"]], means)
    coefficients = pd.read_csv(finished / "tables" / "coefficients.csv")
    assert list(coefficients)[:6] == ["sample", "unit", "model", "term", "coef", "se"]
    assert coefficients.groupby(["sample", "unit", "model"]).ngroups == 8


def test_clusters_line_up_across_samples(finished):
    by_firm = pd.read_csv(finished / "assignments.csv").pivot_table("cluster", "firm_id", "sample").dropna()
    assert (by_firm["all"] == by_firm["independent"]).mean() > 0.8


def test_the_manifest_records_the_inputs_and_no_path(small_market, finished):
    text = (finished / "manifest.json").read_text(encoding="utf-8")
    manifest = json.loads(text)
    assert manifest["inputs"]["seats.csv"] == sha256((small_market.parent / "seats.csv").read_bytes()).hexdigest()
    assert manifest["settings"]["clustering"]["restarts"] == 10
    assert small_market.parent.name not in text


def test_the_report_opens_with_the_answer_and_says_that_the_data_is_synthetic(small_market, finished):
    page = (finished / "report.html").read_text(encoding="utf-8")
    study = tk.open_study(small_market)
    opening = html.unescape(re.sub("<[^>]+>", "", page[page.index("<body") : page.index('<h2 id="the-clusters"')]))
    assert "Synthetic data" in opening
    assert all(sentence in opening for sentence in (*study.answer.sentences, *study.answer.trust))
    assert "set in advance" not in page
    assert "Not available for this choice" not in page


def test_every_kind_of_choice_has_a_robustness_row(small_market, finished):
    choices = " | ".join(pd.read_csv(finished / "tables" / "robustness.csv")["choice"].unique())
    for kind in (
        "seed",
        "Market value not logged",
        "Manhattan",
        "minimum",
        "CSPA",
        "Balanced",
        "Consensus with",
        "One partition",
        "binomial",
        "up to",
    ):
        assert kind in choices


def test_a_killed_run_resumes_on_two_workers_and_ends_with_the_same_files(
    small_market, finished, file_hashes, tmp_path
):
    out, cache = shutil.copytree(finished, tmp_path / "out"), tmp_path / "cache"
    command = [sys.executable, "-m", "toolkit", "run", small_market, "--out", out, "--workers", "2"]
    options = {"env": os.environ | {"BOARDLENS_CACHE": str(cache)}, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, **options) as process:
        while process.poll() is None and not list(cache.glob("consensus-*")):
            time.sleep(0.02)
        process.kill()
    assert process.returncode != 0
    assert all(
        sha256((out / name).read_bytes()).hexdigest() == digest for name, digest in file_hashes(finished).items()
    )
    kept = {path: path.stat().st_ino for path in cache.glob("mixture-*")}
    shutil.rmtree(out)
    subprocess.run(command, check=True, **options)
    assert file_hashes(out) == file_hashes(finished)
    assert kept and all(path.stat().st_ino == inode for path, inode in kept.items())


def test_a_failure_while_writing_leaves_the_earlier_folder_whole(small_market, finished, tmp_path, monkeypatch):
    out = shutil.copytree(finished, tmp_path / "out")
    before = {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}
    monkeypatch.setattr(outputs, "methods_text", lambda study: "Other methods.")
    monkeypatch.setattr(outputs, "study_page", lambda *parts: 1 / 0)
    monkeypatch.setattr(outputs, "sample_figures", lambda study, sample: [])
    with pytest.raises(ZeroDivisionError):
        tk.write_study(rewritten(small_market), out)
    assert {path: path.read_bytes() for path in out.rglob("*") if path.is_file()} == before


def test_changing_the_regression_does_not_recluster(own_copy, edit, tmp_path):
    cache = tmp_path / "cache"
    tk.open_study(own_copy, cache=cache).main.comparison()
    before = set(cache.iterdir())
    edit(own_copy, regression={"controls": [], "family": "negbin", "shift": 1})
    tk.open_study(own_copy, cache=cache).main.comparison()
    assert [path.name.partition("-")[0] for path in set(cache.iterdir()) - before] == ["fit_model"]


def test_tables_in_memory_give_the_result_of_the_files(small_market):
    from_files = tk.open_study(small_market)
    seats, firms = (pd.read_csv(small_market.parent / name) for name in ("seats.csv", "firms.csv"))
    settings = from_files.settings.model_dump(exclude={"data"})
    from_frames = tk.open_study(settings, seats=seats.sample(frac=1, random_state=0), firms=firms)
    pd.testing.assert_frame_equal(from_frames.main.gaps(), from_files.main.gaps())


def test_a_users_text_stays_text_and_a_bare_study_runs(small_market, tmp_path):
    seats, firms = (pd.read_csv(small_market.parent / name) for name in ("seats.csv", "firms.csv"))
    hostile = "<b>=1+1 $x$ & co"
    seats = seats[["director_id", "firm_id"]].assign(director_id="=" + seats["director_id"])
    settings = {
        "title": hostile,
        "clustering": {"features": ["gti", hostile], "max_k": 4, "restarts": 3},
        "checks": {"shuffles": 0, "placebo_draws": 0, "resamples": 0, "robustness": False},
    }
    study = tk.open_study(settings, seats=seats, firms=firms.rename(columns={"firm_age": hostile}))
    page = tk.write_study(study, tmp_path).read_text(encoding="utf-8")
    assert list(study.samples) == ["all"]
    assert "<b>" not in page and "&lt;b&gt;=1+1 $x$ &amp; co" in page
    assert pd.read_csv(tmp_path / "assignments.csv")["director_id"].str.startswith("'=").all()


def test_a_file_that_the_user_edited_survives_the_next_run(small_market, finished, file_hashes, tmp_path, monkeypatch):
    out = shutil.copytree(finished, tmp_path / "out")
    (out / "paper" / "tables.docx").write_text("a day's work")
    monkeypatch.setattr(outputs, "study_page", lambda *parts: "another report")
    monkeypatch.setattr(outputs, "sample_figures", lambda study, sample: [])
    monkeypatch.setattr(outputs, "closing_figures", lambda study: [])
    tk.write_study(rewritten(small_market), out)
    assert [path.read_text() for path in out.rglob("*-edited-*")] == ["a day's work"]
    assert file_hashes(out)["paper/tables.docx"] == file_hashes(finished)["paper/tables.docx"]
    assert not list(out.glob("figures/*"))


def test_a_fit_that_does_not_converge_is_named_before_any_clustering(small_market, tmp_path, monkeypatch):
    monkeypatch.setattr("toolkit.regression.estimation.solver._MOST_STEPS", 1)
    with pytest.raises(tk.InputError, match="The partial model of the sample 'all', counting seats, did not converge"):
        tk.run_study(small_market, cache=tmp_path)
    assert not list(tmp_path.glob("ward-*"))
