import os
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from distributed import Client, LocalCluster

import toolkit as tk

pytestmark = pytest.mark.xdist_group("run")


def test_a_cluster_that_loses_a_worker_writes_the_same_files(small_market, finished, file_hashes, boardlens, tmp_path):
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster, Client(cluster, set_as_default=False) as client:
        address, process = next(iter(client.run(os.getpid).items()))

        def kill_when_busy():
            while not run.done():
                if client.run(lambda dask_worker: dask_worker.state.executed_count, workers=[address])[address] > 10:
                    os.kill(process, signal.SIGKILL)
                    return True
                time.sleep(0.02)
            return False

        with ThreadPoolExecutor(1) as pool:
            arguments = "--out", tmp_path, "--no-cache", "--scheduler", cluster.scheduler_address
            run = pool.submit(boardlens, "run", small_market, *arguments)
            assert kill_when_busy()
    assert run.result().exit_code == 0, run.result().output
    assert file_hashes(tmp_path) == file_hashes(finished)


def test_a_scheduler_that_does_not_answer_is_named(small_market, boardlens, tmp_path, monkeypatch):
    monkeypatch.setattr("toolkit.core.parallel.CONNECT_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        result = boardlens("run", small_market, "--out", tmp_path, "--scheduler", address)
    assert result.exit_code == 2
    assert f"No Dask scheduler answers at {address}" in result.output


def test_a_cluster_without_workers_or_with_other_code_is_refused(monkeypatch):
    monkeypatch.setattr("toolkit.core.parallel.CONNECT_SECONDS", 1)
    with LocalCluster(n_workers=0, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        with pytest.raises(tk.InputError, match="has no worker"), tk.scheduler(cluster.scheduler_address):
            pass
        cluster.scale(1)
        cluster.wait_for_workers(1)
        monkeypatch.setattr("toolkit.core.versions.source_hash", lambda layers: "edited")
        with (
            pytest.raises(tk.InputError, match=r"boardlens source \w+ for edited"),
            tk.scheduler(cluster.scheduler_address),
        ):
            pass
