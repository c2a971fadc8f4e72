import json
import os
import shutil
from pathlib import Path

import pytest

from toolkit.io.folders import file_hash
from toolkit.report.manifest import ASSIGNMENTS, output_folder
from toolkit.study.settings import settings_from

SETTINGS = settings_from({"clustering": {"features": ["x"]}})


def run(out, text, extra):
    with output_folder(out, SETTINGS, False, {}, []) as folder:
        (folder / "tables").mkdir()
        for name in (ASSIGNMENTS, "report.html", "tables/a.csv", extra):
            (folder / name).write_text(text)


def killed_at(rename, out):
    """Whether a run in another process reached that rename, where it dies with no chance to clear up."""
    if not (child := os.fork()):
        replace, left = Path.replace, iter(range(rename, -1, -1))
        Path.replace = lambda source, target: replace(source, target) if next(left) else os._exit(9)
        try:
            run(out, "second", "b.png")
        finally:
            os._exit(0)
    return os.waitpid(child, 0)[1] != 0


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("edits_after", [False, True])
def test_a_kill_at_each_rename_and_a_rerun_leave_a_whole_folder_and_every_edit(tmp_path, edits_after):
    run(tmp_path / "first", "first", "a.png")
    (tmp_path / "first" / "tables" / "a.csv").write_text("edited before")
    (tmp_path / "first" / "notes.txt").write_text("mine")
    rename = 0
    while killed_at(rename, out := shutil.copytree(tmp_path / "first", tmp_path / str(rename))):
        if edits_after:
            (out / "report.html").write_text("edited after")
        run(out, "third", "c.png")
        files = {path.relative_to(out).as_posix(): path for path in out.rglob("*") if path.is_file()}
        listed = json.loads(files.pop("manifest.json").read_text(encoding="utf-8"))["files"]
        assert {name: file_hash(files[name]) for name in listed} == listed
        assert {files.pop(name).read_text() for name in listed} == {"third"}
        expected = ["edited after"] if edits_after else []
        assert sorted(path.read_text() for path in files.values()) == [*expected, "edited before", "mine"]
        assert not list(out.glob(".*"))
        rename += 1
    assert rename >= 11


def test_an_edited_manifest_is_kept_and_an_unedited_one_is_not(tmp_path):
    for _ in range(2):
        run(tmp_path, "first", "a.png")
    assert not list(tmp_path.glob("*-edited-*"))
    manifest = tmp_path / "manifest.json"
    manifest.write_text(edited := manifest.read_text().replace("{", '{"note": "as submitted",', 1))
    run(tmp_path, "second", "a.png")
    assert [path.read_text() for path in tmp_path.glob("*-edited-*")] == [edited]
