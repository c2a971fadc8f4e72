from hashlib import sha256
from pathlib import Path

import pytest

import toolkit as tk
from toolkit.io.folders import staged_folder


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*") if path.is_file()}


def write(out, error=None, **options):
    with staged_folder(out, **options) as folder:
        (folder / "tables").mkdir()
        (folder / "report.html").write_text("new")
        (folder / "tables" / "a.csv").write_text("new")
        if error:
            raise error


def recorded():
    return dict.fromkeys(["report.html", "stale.png"], sha256(b"old").hexdigest())


@pytest.fixture
def earlier(tmp_path):
    for name in ("report.html", "stale.png", "notes.txt"):
        (tmp_path / name).write_text("old")
    return contents(tmp_path)


def test_success_replaces_our_files_and_keeps_the_users(tmp_path, earlier):
    write(tmp_path, written=recorded)
    assert contents(tmp_path) == {"report.html": "new", "tables/a.csv": "new", "notes.txt": "old"}


def test_an_interruption_changes_nothing(tmp_path, earlier):
    with pytest.raises(KeyboardInterrupt):
        write(tmp_path, KeyboardInterrupt(), written=recorded)
    assert contents(tmp_path) == earlier


def test_a_locked_file_undoes_the_moves_before_it(tmp_path, earlier, monkeypatch):
    replace = Path.replace

    def locked(source, target):
        if target.name == "a.csv":
            raise PermissionError(13, "in use")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(tk.InputError, match="open in another program"):
        write(tmp_path, written=recorded)
    assert contents(tmp_path) == earlier


def test_an_input_is_never_replaced(tmp_path, earlier):
    with pytest.raises(tk.InputError, match="would replace your input"):
        write(tmp_path, inputs=[tmp_path / "report.html"])
    assert contents(tmp_path) == earlier


def test_a_file_is_no_folder(tmp_path, earlier):
    with pytest.raises(tk.InputError, match="Cannot write to the folder"):
        write(tmp_path / "notes.txt")


def test_a_second_run_is_told_of_the_first(tmp_path):
    with staged_folder(tmp_path / "new") as folder:
        (folder / "report.html").write_text("first")
        with pytest.raises(tk.InputError, match="Another run is writing"):
            write(tmp_path / "new")
    assert contents(tmp_path / "new") == {"report.html": "first"}


def test_an_edit_made_while_the_run_computes_is_kept(tmp_path, earlier):
    with staged_folder(tmp_path, written=recorded) as folder:
        (folder / "report.html").write_text("new")
        (tmp_path / "report.html").write_text("a day's work")
        (tmp_path / "stale.png").write_text("retouched")
    kept = contents(tmp_path)
    assert (kept.pop("report.html"), kept.pop("stale.png"), kept.pop("notes.txt")) == ("new", "retouched", "old")
    assert list(kept.values()) == ["a day's work"]
