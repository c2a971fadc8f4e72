import json
import shutil

import pytest
import tomlkit
from click.testing import CliRunner

from toolkit.boards.example.market import write_example
from toolkit.cli import main

LIGHT = {
    "clustering": {"max_k": 6, "restarts": 10, "permutations": 10},
    "consensus": {"max_k": 6},
    "checks": {"shuffles": 19, "placebo_draws": 10, "resamples": 4},
}


def _edit(study_file, **tables):
    document = tomlkit.parse(study_file.read_text(encoding="utf-8"))
    for name, values in tables.items():
        if isinstance(values, dict):
            document.setdefault(name, {}).update(values)
        else:
            document[name] = values
    study_file.write_text(tomlkit.dumps(document), encoding="utf-8")


@pytest.fixture(scope="session")
def edit():
    """Changes settings in a study file."""
    return _edit


@pytest.fixture(scope="session")
def boardlens():
    return lambda *arguments: CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="session")
def small_market(tmp_path_factory):
    """The study file of a synthetic market of 200 firms, with two samples and light settings."""
    folder = tmp_path_factory.mktemp("market")
    write_example(folder, 11, types=3, firms=200)
    study_file = folder / "study.toml"
    study_file.write_text(study_file.read_text(encoding="utf-8").replace("outside = ", "# "), encoding="utf-8")
    _edit(study_file, **LIGHT)
    return study_file


@pytest.fixture
def own_copy(small_market, tmp_path):
    return shutil.copytree(small_market.parent, tmp_path / "market") / "study.toml"


@pytest.fixture(scope="session")
def file_hashes():
    return lambda out: json.loads((out / "manifest.json").read_text(encoding="utf-8"))["files"]


@pytest.fixture(scope="session")
def finished(small_market, boardlens, tmp_path_factory):
    """Its output folder, computed on one worker."""
    out = tmp_path_factory.mktemp("out")
    result = boardlens("run", small_market, "--out", out, "--workers", 1)
    assert result.exit_code == 0, result.output
    return out
