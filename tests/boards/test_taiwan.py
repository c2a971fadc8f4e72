import hashlib
import runpy
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
from pandas.testing import assert_frame_equal

import toolkit as tk

SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "data" / "taiwan-2023" / "build.py"))


def test_the_filings_give_the_reference_tables(reference_data, tmp_path):
    reference = reference_data / "taiwan-2023"
    assert SCRIPT["main"](["--from", str(reference / "filings"), "--out", str(tmp_path)]) == 0

    def comparable(path):
        table = tk.read_table(path)
        if "director_id" in table:  # the numbers given to people are arbitrary; their seats are not
            table["director_id"] = table.groupby("director_id")["firm_id"].transform("size")
        return table.sort_values(list(table.columns), ignore_index=True)

    for name in ("seats.csv", "firms.csv"):
        assert_frame_equal(comparable(tmp_path / name), comparable(reference / name), atol=1e-3)


def test_a_download_must_match_its_hash(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "filing.csv").write_bytes(b"synthetic")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        download = partial(SCRIPT["download"], tmp_path / "out", f"http://127.0.0.1:{server.server_port}/")
        try:
            with pytest.raises(ValueError, match="does not match"):
                download({"filing.csv": "0" * 64})
            assert not (tmp_path / "out" / "filing.csv").exists()
            download({"filing.csv": hashlib.sha256(b"synthetic").hexdigest()})
        finally:
            server.shutdown()
    assert (tmp_path / "out" / "filing.csv").read_bytes() == b"synthetic"


def test_absent_filings_are_named(tmp_path, capsys):
    assert SCRIPT["main"](["--from", str(tmp_path), "--out", str(tmp_path)]) == 2
    assert "t187ap11_L.csv" in capsys.readouterr().err
