"""A folder to start from: the notebooks, a study file, and a synthetic market unless the study is the user's own."""

import re
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat

from toolkit.boards.example.market import answer_key, write_example
from toolkit.core.errors import InputError, listed
from toolkit.io.folders import staged_folder
from toolkit.teaching.export.solutions import mark_as_class_copy, read_notebook

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the notebooks inside the package; a clone has them beside it.
NOTEBOOKS = _PACKAGE / "notebooks" if (_PACKAGE / "notebooks").is_dir() else _PACKAGE.parent / "notebooks"
KEY_FILE = "answer-key.md"

_STUDY_LINE = re.compile(r"""^STUDY = (["']).*?\1""", re.MULTILINE)


@dataclass(frozen=True)
class ClassCopy:
    files: tuple[Path, ...]
    answer_key: str | None  # Markdown, for the lecturer; None if the study is the user's own


def init_folder(
    folder: str | Path, *, seed: int | None = None, solutions: bool = True, study_text: str | None = None
) -> ClassCopy:
    """Write study.toml and notebooks/, and a README and the synthetic market of `seed` unless `study_text` is given.

    Without `solutions`, the folder holds no solution, no answer key and no seed. If a file that is already there
    differs from the one that would replace it, nothing is written.
    """
    if study_text is not None and seed is not None:
        raise InputError("A seed picks a synthetic market, so it has no use with your own data. Leave one of them out.")
    folder, key = Path(folder), None
    files = {f"notebooks/{name}": text.encode() for name, text in _notebooks(solutions).items()}
    if study_text is None:
        with TemporaryDirectory() as scratch:
            key = answer_key(write_example(scratch, 0 if seed is None else seed))
            files |= {path.name: path.read_bytes() for path in sorted(Path(scratch).iterdir())}
        if solutions:
            files[KEY_FILE] = key.encode()
        # How to work and hand in comes first, and then the market's own description.
        described = re.sub(rb"(?m)^#", b"##", files["README.md"])
        files["README.md"] = Path(__file__).with_name("class-readme.md").read_bytes() + b"\n" + described
    else:
        files["study.toml"] = study_text.encode()
    _refuse_to_overwrite(folder, files, solutions)
    with staged_folder(folder) as staged:
        (staged / "notebooks").mkdir()
        for name, content in files.items():
            if not (folder / name).exists():
                (staged / name).write_bytes(content)
    return ClassCopy(tuple(folder / name for name in files), key)


def _notebooks(solutions: bool) -> dict[str, str]:
    texts = {}
    for path in sorted(NOTEBOOKS.glob("*.ipynb")):
        notebook = read_notebook(path, solutions=solutions)
        mark_as_class_copy(notebook)
        for cell in notebook.cells:
            if cell.cell_type == "code":
                cell.source = _STUDY_LINE.sub('STUDY = "../study.toml"', cell.source)
        texts[path.name] = nbformat.writes(notebook) + "\n"
    if not texts:
        raise InputError(f"This installation has no notebooks in {NOTEBOOKS}. Install boardlens again.")
    return texts


def _refuse_to_overwrite(folder: Path, files: dict[str, bytes], solutions: bool) -> None:
    def differs(path: Path, content: bytes) -> bool:
        return not path.is_file() or path.read_bytes() != content

    present = [name for name in files if (folder / name).exists() or (folder / name).is_symlink()]
    if taken := [name for name in present if differs(folder / name, files[name])]:
        raise InputError(
            f"{folder} already holds a different {listed(taken)}, so nothing was written. "
            "Choose another folder, or move those files away."
        )
    if not solutions and (folder / KEY_FILE).exists():
        raise InputError(f"{folder} holds {KEY_FILE}, which a student's copy must not. Choose another folder.")
