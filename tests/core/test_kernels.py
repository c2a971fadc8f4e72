import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import toolkit

KERNEL = "from toolkit.core.kernels import kernel\n{}\n\n@kernel()\ndef {}():\n    return {}\n"


@pytest.fixture
def install(tmp_path):
    """A copy of the package's core, with a kernel that calls one in another file."""
    package = tmp_path / "toolkit"
    shutil.copytree(Path(toolkit.__file__).parent / "core", package / "core")
    (package / "__init__.py").touch()
    (package / "inner.py").write_text(KERNEL.format("", "inner", 1))
    (package / "outer.py").write_text(KERNEL.format("from toolkit.inner import inner", "outer", "inner()"))
    return package


def call(package, cache):
    script = "from toolkit.outer import outer; print(outer(), sum(outer.stats.cache_hits.values()))"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache), "PYTHONPATH": str(package.parent)}
    return subprocess.check_output([sys.executable, "-B", "-c", script], cwd=package.parent, env=environment).split()


def test_a_changed_inner_kernel_runs_and_an_unchanged_one_is_reused(install, tmp_path):
    assert [call(install, tmp_path / "cache") for _ in range(2)] == [[b"1", b"0"], [b"1", b"1"]]
    (install / "inner.py").write_text(KERNEL.format("", "inner", 2))
    assert call(install, tmp_path / "cache") == [b"2", b"0"]


def test_kernels_run_with_nowhere_to_keep_them(install):
    assert call(install, install / "inner.py" / "no folder") == [b"1", b"0"]
