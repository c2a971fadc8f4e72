import os
from pathlib import Path

import matplotlib
import pytest
from hypothesis import settings

matplotlib.use("agg")
settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

pytest_plugins = ["browser"]

REFERENCE_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def reference_data():
    """Other people's data, which is read in place and is no part of this repository."""
    if not REFERENCE_DATA.is_dir():
        pytest.skip("the folder of third-party reference data is absent")
    return REFERENCE_DATA


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["BOARDLENS_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def close_figures():
    yield
    import matplotlib.pyplot as plt

    plt.close("all")
