"""Exporting into a folder never costs the user a file."""

import errno
import json
from dataclasses import replace

import pytest

from featurelens.base.errors import Clash, InputError
from featurelens.base.progress import Progress
from featurelens.data.contents import Contents
from featurelens.writing.files import replacing
from featurelens.writing.folders import RECORD, fill_folder

NO_FILE = Contents(name="", location="", frame=None, types=())


def export(folder, files, contents=NO_FILE, **options):
    def write(staging, progress):
        for name, text in files.items():
            if isinstance(text, Exception):
                raise text
            (staging / name).parent.mkdir(exist_ok=True)
            (staging / name).write_text(text)

    fill_folder(write, contents, folder, Progress(), **options)


def held(folder):
    paths = [path for path in folder.rglob("*") if path.name != RECORD]
    return {path.relative_to(folder).as_posix(): path.is_file() and path.read_text() for path in paths}


def test_a_second_export_replaces_the_first_and_leaves_the_users_files(tmp_path):
    export(tmp_path, {"a.csv": "1", "stale.csv": "1", "edited.py": "1", "faces/mean.png": "1"})
    (tmp_path / "notes.txt").write_text("mine")
    (tmp_path / "edited.py").write_text("mine")
    export(tmp_path, {"a.csv": "2", "b.csv": "2"})
    assert held(tmp_path) == {"a.csv": "2", "b.csv": "2", "notes.txt": "mine", "edited.py": "mine"}


@pytest.mark.parametrize("once_ours", [False, True])
def test_the_users_file_is_replaced_only_with_leave(once_ours, tmp_path):
    if once_ours:
        export(tmp_path, {"model.py": "1"})
    (tmp_path / "model.py").write_text("mine")
    with pytest.raises(Clash, match=r"model\.py"):
        export(tmp_path, {"a.csv": "2", "model.py": "2"})
    assert held(tmp_path) == {"model.py": "mine"}
    export(tmp_path, {"model.py": "2"}, overwrite=True)
    assert held(tmp_path) == {"model.py": "2"}


def test_a_failure_leaves_the_earlier_export_whole(tmp_path):
    export(tmp_path, {"a.csv": "1", "b.csv": "1"})
    with pytest.raises(InputError):
        export(tmp_path, {"a.csv": "2", "b.csv": InputError()})
    assert held(tmp_path) == {"a.csv": "1", "b.csv": "1"}


def test_an_export_that_a_locked_file_cut_short_can_be_repeated(tmp_path, monkeypatch):
    real, moved = type(tmp_path).replace, []

    def locked(path, target):
        if target.suffix == ".csv" and moved:
            raise PermissionError(13, "Access is denied")
        moved.extend(target.parent.glob(target.name) if target.suffix == ".csv" else ())
        return real(path, target)

    export(tmp_path, {"a.csv": "1", "b.csv": "1"})
    with monkeypatch.context() as patch, pytest.raises(InputError, match="open in another program"):
        patch.setattr(type(tmp_path), "replace", locked)
        export(tmp_path, {"a.csv": "2", "b.csv": "2"})
    assert sorted(held(tmp_path).values()) == ["1", "2"]
    export(tmp_path, {"a.csv": "3", "b.csv": "3"})
    assert held(tmp_path) == {"a.csv": "3", "b.csv": "3"}


def test_an_earlier_export_that_is_now_the_data_is_neither_removed_nor_replaced(tmp_path):
    export(tmp_path, {"data.csv": "1"})
    contents = replace(NO_FILE, location=str(tmp_path / "data.csv"))
    with pytest.raises(InputError, match="the data that was opened"):
        export(tmp_path, {"data.csv": "2"}, contents, overwrite=True)
    export(tmp_path, {"map.png": "2"}, contents)
    assert held(tmp_path) == {"data.csv": "1", "map.png": "2"}


def test_a_record_reaches_nothing_outside_its_folder(tmp_path):
    export(tmp_path, {"outside.txt": "1"})
    ((_, checksum),) = json.loads((tmp_path / RECORD).read_text())
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / RECORD).write_text(json.dumps([["../outside.txt", checksum]]))
    export(tmp_path / "out", {"a.csv": "1"})
    assert (tmp_path / "outside.txt").exists()


def test_a_failure_names_the_file_where_the_user_expects_it(tmp_path):
    def write(staging, progress):
        with replacing(staging / "data.csv", NO_FILE):
            raise OSError(errno.ENOSPC, "No space")

    with pytest.raises(InputError) as refusal:
        fill_folder(write, NO_FILE, tmp_path / "out", Progress())
    assert str(refusal.value).startswith(f"Could not write {tmp_path.resolve() / 'out' / 'data.csv'} (No space)")
