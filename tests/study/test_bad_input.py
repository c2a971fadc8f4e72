import subprocess
import sys

import pandas as pd
import pytest


@pytest.fixture
def refusal(boardlens, own_copy, tmp_path):
    def run():
        result = boardlens("run", own_copy, "--out", tmp_path / "out")
        assert result.exit_code == 2
        assert result.output.count("Error:") == 1
        assert not (tmp_path / "out").exists()
        return result.output

    return run


@pytest.mark.parametrize(
    ("tables", "words"),
    [
        ({"clustering": {"restart": 5}}, ["study.toml", "'restart' in [clustering]", "Did you mean 'restarts'"]),
        ({"sead": 1}, ["study.toml", "Did you mean 'seed'"]),
        ({"data": {"firms_reading": {"encodng": "x"}}}, ["Did you mean 'encoding'"]),
        ({"clustering": {"restarts": "many"}}, ["study.toml", "'restarts' in [clustering] cannot be 'many'"]),
        ({"clustering": {"min_k": 9}}, ["min_k is 9, above max_k"]),
        ({"clustering": {"max_k": 5000}}, ["'max_k'", "200"]),
        ({"clustering": {"measure": "manhatan"}}, ["study.toml", "Did you mean 'manhattan'"]),
        ({"clustering": {"measure": "jaccard"}}, ["jaccard does not suit", "gower"]),
        ({"clustering": {"covariance": "ful"}}, ["study.toml", "'full'"]),
        ({"consensus": {"method": "vote"}}, ["'method' in [consensus]", "'mcla'"]),
        ({"headline": {"sample": "independant"}}, ["Did you mean 'independent'"]),
        ({"clustering": {"features": ["gti", "firm_aeg"]}}, ["firms.csv", "'firm_aeg'", "Did you mean 'firm_age'"]),
        ({"samples": {"nobody": {"executive": 1, "independent": 1}}}, ["seats.csv", "'nobody'", "is empty"]),
        ({"data": {"seats": "seets.csv"}}, ["seets.csv", "Did you mean 'seats.csv'"]),
    ],
)
def test_a_bad_setting_is_named(own_copy, edit, refusal, tables, words):
    edit(own_copy, **tables)
    message = refusal()
    assert all(word in message for word in words), message


@pytest.mark.parametrize(
    ("file", "spoil", "words"),
    [
        ("seats.csv", lambda t: t.assign(age=t["age"].mask(t.index == 3, "fifty")), ["'age'", "fifty", "row 5"]),
        ("seats.csv", lambda t: pd.concat([t.iloc[:1], t]), ["2 and 3"]),
        ("firms.csv", lambda t: t.assign(firm_id="X" + t["firm_id"]), ["seats.csv"]),
        ("firms.csv", lambda t: t.drop(columns="gti"), ["'gti'"]),
    ],
)
def test_a_bad_table_is_named(own_copy, refusal, file, spoil, words):
    path = own_copy.parent / file
    spoil(pd.read_csv(path, dtype=str)).to_csv(path, index=False)
    message = refusal()
    assert all(word in message for word in [file, *words]), message


@pytest.mark.parametrize("place", ["features", "controls", "sample column", "sample"])
def test_code_in_a_study_file_is_refused_and_never_runs(own_copy, edit, refusal, tmp_path, place):
    code = f"__import__('pathlib').Path('{(tmp_path / 'ran').as_posix()}').touch()"
    edits = {
        "features": {"clustering": {"features": ["gti", f"log({code})"]}},
        "controls": {"regression": {"controls": [code]}},
        "sample column": {"samples": {"odd": {code: 1}}},
        "sample": {"samples": {"odd": code}},
    }
    edit(own_copy, **edits[place])
    refusal()
    assert not (tmp_path / "ran").exists()


def test_a_study_file_that_is_not_toml(own_copy, refusal):
    own_copy.write_text("title = “Curly quotes”", encoding="utf-8")
    assert "line 1" in refusal()


def test_help_loads_no_numerical_library():
    script = "import sys, toolkit, toolkit.cli; print(sorted({'numpy', 'pandas', 'numba'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
