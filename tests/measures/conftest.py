import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def r_answers():
    return json.loads((Path(__file__).parents[1] / "reference" / "measures.json").read_text(encoding="utf-8"))


@pytest.fixture
def numbers():
    """Correlated columns in different units, with rows repeated unevenly."""
    rng = np.random.default_rng(0)
    distinct = (rng.normal(size=(25, 4)) @ rng.normal(size=(4, 4)) + 1) * [1, 10, 0.1, 3]
    return pd.DataFrame(distinct[rng.integers(25, size=60)], columns=list("abcd"), index=range(100, 160))


@pytest.fixture
def dummies():
    """No row is all 0 or all 1, where SciPy has no answer or another one."""
    values = np.random.default_rng(1).integers(2, size=(50, 6))
    return pd.DataFrame(values[np.ptp(values, axis=1) > 0], columns=list("uvwxyz"))


@pytest.fixture
def mixed(r_answers):
    table = pd.DataFrame(r_answers["mixed"])
    return table.astype({"grade": pd.CategoricalDtype(["none", "low", "mid", "high"], ordered=True)})
