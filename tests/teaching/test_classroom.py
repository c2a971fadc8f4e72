import tomllib

import nbformat
import pytest

import toolkit as tk
from toolkit.teaching import classroom
from toolkit.teaching.classroom import init_folder
from toolkit.teaching.export.solutions import read_notebook


@pytest.fixture(autouse=True)
def one_lesson(tmp_path, monkeypatch, write_notebook):
    cells = ('>>> STUDY = "../data/example/study.toml"  # yours', "## Exercise", "### Solution", ">>> secret", "## End")
    monkeypatch.setattr(classroom, "NOTEBOOKS", write_notebook(tmp_path / "source" / "01.ipynb", *cells).parent)


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_notebooks_point_at_a_study_whose_files_are_there(tmp_path):
    copy = init_folder(tmp_path / "class")
    assert all(path.is_file() for path in copy.files)
    names = {}
    exec(nbformat.read(tmp_path / "class" / "notebooks" / "01.ipynb", 4).cells[0].source, names)
    study = (tmp_path / "class" / "notebooks" / names["STUDY"]).resolve()
    assert (study.parent / tomllib.loads(study.read_text(encoding="utf-8"))["data"]["seats"]).is_file()
    assert (study.parent / "answer-key.md").read_text(encoding="utf-8") == copy.answer_key


def test_a_student_gets_their_own_market_and_no_answers(tmp_path):
    student = init_folder(tmp_path / "student", seed=987654, solutions=False)
    lecturer = init_folder(tmp_path / "lecturer", seed=987654)
    init_folder(tmp_path / "other", seed=1, solutions=False)
    files = contents(tmp_path / "student")
    assert student.answer_key == lecturer.answer_key
    assert (
        files["seats.csv"] == contents(tmp_path / "lecturer")["seats.csv"] != contents(tmp_path / "other")["seats.csv"]
    )
    assert not any(word in b"".join(files.values()) for word in (b"secret", b"Solution", b"Answer key", b"987654"))


def without_solutions(folder, position, *added):
    """The cells that are left when a reader has added some to a copy."""
    path = folder / "notebooks" / "01.ipynb"
    notebook = nbformat.read(path, 4)
    notebook.cells[position:position] = map(nbformat.v4.new_markdown_cell, added)
    nbformat.write(notebook, path)
    return [cell.source for cell in read_notebook(path, solutions=False).cells[1:]]


def test_a_students_work_under_a_solution_heading_is_never_taken_for_a_solution(tmp_path):
    init_folder(tmp_path / "bare", solutions=False)
    assert without_solutions(tmp_path / "bare", 2, "### Solution", "Mine")[1:3] == ["### Solution", "Mine"]
    init_folder(tmp_path / "full")
    assert without_solutions(tmp_path / "full", 3, "Mine") == ["## Exercise", "Mine", "## End"]
    with pytest.raises(tk.InputError, match="added after the copy was made"):
        without_solutions(tmp_path / "full", 6, "### Solution", "The teacher's, or the student's?")


def test_a_copy_tells_how_to_hand_in_and_what_its_columns_mean(tmp_path):
    init_folder(tmp_path / "class")
    readme = (tmp_path / "class" / "README.md").read_text(encoding="utf-8")
    assert readme.index("boardlens export") < readme.index("## A synthetic") < readme.index("`firm_age`")


def test_a_study_of_the_users_own_brings_no_example(tmp_path):
    assert init_folder(tmp_path / "own", study_text='title = "é"').answer_key is None
    assert set(contents(tmp_path / "own")) == {"study.toml", "notebooks/01.ipynb"}
    with pytest.raises(tk.InputError, match="no use with your own data"):
        init_folder(tmp_path / "both", study_text="", seed=1)


def test_nothing_of_the_users_is_overwritten(tmp_path):
    folder = tmp_path / "class"
    init_folder(folder)
    (folder / "firms.csv").unlink()
    init_folder(folder)
    assert (folder / "firms.csv").exists()
    (folder / "notebooks" / "01.ipynb").write_text("my work")
    before = contents(folder)
    with pytest.raises(tk.InputError, match=r"already holds a different notebooks/01\.ipynb"):
        init_folder(folder)
    assert contents(folder) == before
