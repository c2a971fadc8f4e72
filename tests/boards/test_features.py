import numpy as np
import pandas as pd
import pytest

import toolkit as tk
from toolkit.boards.features import choose_columns


def test_each_column_is_used_or_explained():
    rows = np.arange(30)
    used = {"size": rows**2, "family": rows % 2, "sector": ["a", "b", "c"] * 10}
    unused = {
        "identifier": [f"F{row}" for row in rows],
        "free text": [f"met the board on day {row}" for row in rows],
        "date": [f"2008-01-{row + 1:02}" for row in rows],
        "constant": 1,
        "mostly missing": np.where(rows < 5, rows, np.nan),
    }
    columns = choose_columns(pd.DataFrame(used | {f"{reason}s": cells for reason, cells in unused.items()}))
    assert columns.kinds == {"size": "numeric", "family": "binary", "sector": "nominal"}
    assert list(columns.left_out.values()) == list(unused)


def test_a_stray_word_is_refused():
    with pytest.raises(tk.InputError, match="'n/k' in row 2"):
        choose_columns(pd.DataFrame({"size": ["1", "2", "n/k", "4"], "age": [3, 1, 4, 1]}))
