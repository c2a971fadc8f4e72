import json
import os
import pickle
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import toolkit as tk
from toolkit.study import cache as cache_module
from toolkit.study.cache import Cache
from toolkit.study.storage import dump, fingerprint, load

calls = []


def doubled(frame, times=2):
    calls.append(times)
    return frame * times


@pytest.fixture
def frame():
    calls.clear()
    return pd.DataFrame({"a": np.arange(1000.0)})


def round_trip(value):
    file = BytesIO()
    dump(value, file)
    return load(BytesIO(file.getvalue()))


def test_frames_come_back_as_they_went():
    frame = pd.DataFrame(
        {
            "text": ["007", None, "NA"],
            "mixed": np.array(["a", 1, None], dtype=object),
            "category": pd.Categorical(["b", "a", None], ["b", "a", "c"], ordered=True),
            "nullable": pd.array([1, None, 3], dtype="Int64"),
            "flag": [True, False, True],
            "date": pd.to_datetime(["2023-07-31", None, "2008-12-31"]),
            5: [0.1, np.nan, np.inf],
        },
        index=pd.MultiIndex.from_tuples([("x", 1), ("x", 2), ("y", 1)], names=["firm", "seat"]),
    )
    pd.testing.assert_frame_equal(round_trip(frame), frame, check_exact=True)
    assert fingerprint(round_trip(frame)) == fingerprint(frame)


def test_a_result_comes_back_whole():
    agreed = tk.consensus([[1, 1, 2, 2], [1, 1, 1, 2]], k=2)
    again = round_trip(agreed)
    assert repr(again) == repr(agreed)
    assert again.labels.equals(agreed.labels)


def test_data_settings_and_code_are_all_in_the_key(tmp_path, frame, monkeypatch):
    cache = Cache(tmp_path)
    assert cache(doubled, frame).equals(cache(doubled, frame.copy()))
    assert len(calls) == 1
    cache(doubled, frame + 1e-12)
    cache(doubled, frame.rename(columns={"a": "b"}))
    cache(doubled, frame, times=3)
    monkeypatch.setattr(cache_module, "computing_code", lambda: "edited")
    cache(doubled, frame)
    assert len(calls) == 5


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: b[:4000] + bytes([b[4000] ^ 1]) + b[4001:]]
)
def test_a_damaged_entry_is_computed_again(tmp_path, frame, damage):
    cache = Cache(tmp_path)
    cache(doubled, frame)
    (entry,) = tmp_path.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert cache(doubled, frame).equals(frame * 2)
    cache(doubled, frame)
    assert len(calls) == 2


class LeavesAMark:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_a_foreign_entry_runs_no_code(tmp_path, frame):
    cache, mark = Cache(tmp_path / "cache"), tmp_path / "mark"
    cache(doubled, frame)
    (entry,) = cache.folder.iterdir()
    entry.write_bytes(pickle.dumps(LeavesAMark(mark)))
    assert cache(doubled, frame).equals(frame * 2)
    np.savez(entry, layout=np.array([LeavesAMark(mark)], dtype=object))
    assert cache(doubled, frame).equals(frame * 2)
    assert not mark.exists()


@pytest.mark.parametrize(("module", "name"), [("pathlib", "Path"), ("toolkit.io.folders", "Path")])
def test_only_our_own_results_are_rebuilt(module, name):
    file = BytesIO()
    np.savez(file, layout=np.frombuffer(json.dumps(["record", module, name, ["dict"]]).encode(), np.uint8))
    with pytest.raises(ValueError, match="not one of the toolkit's results"):
        load(BytesIO(file.getvalue()))


def test_runs_can_share_a_folder(tmp_path, frame):
    with ThreadPoolExecutor(4) as pool:
        outcomes = list(pool.map(lambda i: Cache(tmp_path)(doubled, frame, times=i % 3), range(30)))
    assert all(outcome.equals(frame * (i % 3)) for i, outcome in enumerate(outcomes))
    assert len(list(tmp_path.iterdir())) == 3


def test_old_entries_make_room_and_other_files_stay(tmp_path, frame, monkeypatch):
    monkeypatch.setattr(cache_module, "MOST_BYTES", 20_000)
    (tmp_path / "mine.npz").write_bytes(bytes(30_000))
    for times in range(5):
        Cache(tmp_path)(doubled, frame, times=times)
    assert len(list(tmp_path.glob("doubled-*"))) == 2
    assert (tmp_path / "mine.npz").exists()


def test_data_with_no_plain_form_is_computed_and_not_kept(tmp_path):
    bands = pd.Series(pd.cut([1, 5, 9], 3))
    assert Cache(tmp_path)(len, bands) == 3
    assert Cache(tmp_path)(pd.cut, [1, 5, 9], 3).equals(bands.array)
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_an_entry_is_private_even_in_a_folder_that_is_not(tmp_path, frame):
    tmp_path.chmod(0o755)
    Cache(tmp_path)(doubled, frame)
    assert [path.stat().st_mode & 0o077 for path in tmp_path.iterdir()] == [0]
