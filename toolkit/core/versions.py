"""Which code is running: the toolkit's own sources, and the libraries whose numbers it uses."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

COMPUTING_LAYERS = ("core", "io", "terms", "boards", "measures", "cluster", "regression")
NUMERICAL = ("numpy", "scipy", "pandas", "numba", "scikit-learn", "statsmodels", "minisom", "mtkahypar")
WRITING = ("matplotlib", "pillow", "pyarrow", "python-docx", "xlsxwriter")

_PACKAGE = Path(__file__).parents[1]


@cache
def library_versions(names: Iterable[str] = NUMERICAL) -> dict[str, str]:
    versions = {}
    for name in ("boardlens", *names):
        with suppress(PackageNotFoundError):
            versions[name] = version(name)
    return versions


@cache
def source_hash(layers: tuple[str, ...] = ("",)) -> str:
    """A hash of the code and templates in those folders of the package; by default, of all of it."""
    digest = sha256()
    paths = (path for layer in layers for path in (_PACKAGE / layer).rglob("*"))
    for path in sorted(paths, key=Path.as_posix):
        if path.suffix in (".py", ".css", ".html", ".j2"):
            digest.update(path.read_text(encoding="utf-8").encode())  # as text, so that line endings do not count
    return digest.hexdigest()


def computing_code() -> dict[str, str]:
    """All that a computed result depends on, besides its inputs."""
    return {**library_versions(), "boardlens source": source_hash(COMPUTING_LAYERS)[:12]}
