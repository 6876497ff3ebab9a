"""Help ▸ Add to my applications."""

import shlex
import sys
from pathlib import Path

import pytest
from PIL import Image
from PySide6.QtGui import QAction

from featurelens.base.errors import InputError
from featurelens_gui import applications

on_windows = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows' shell links")


@pytest.fixture
def folder(application, tmp_path, monkeypatch):
    """Stands for the user's own folders, with a name that no single code page can spell."""
    (folder := tmp_path / "Zoë, Ольга").mkdir()
    monkeypatch.setattr(applications, "data_folder", lambda: folder / "data")
    monkeypatch.setattr(applications, "start_menu", lambda: folder / "menu")
    return folder


def choose_the_menu_item(user):
    next(action for action in user.frame.findChildren(QAction) if action.text().startswith("Add to my")).trigger()


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's desktop entries")
def test_the_desktops_entry_has_our_icon_and_no_terminal(user, folder, monkeypatch):
    monkeypatch.setattr("pyshortcuts.linux.get_homedir", lambda public: str(folder))
    choose_the_menu_item(user)
    lines = (folder / ".local/share/applications/FeatureLens.desktop").read_text().splitlines()
    entry = dict(line.split("=", 1) for line in lines[1:])
    assert shlex.split(entry["Exec"]) == [sys.executable, "-P", "-m", "featurelens_gui"]
    assert entry["Terminal"] == "false"
    with Image.open(entry["Icon"]) as icon:
        assert icon.getpixel((256, 40)) == (0x2F, 0x6F, 0xED, 255)


@on_windows
def test_the_start_menus_entry_has_our_icon_and_no_console(user, folder):
    import pythoncom
    from win32com.shell import shell

    (folder / "menu").mkdir()
    choose_the_menu_item(user)
    link = pythoncom.CoCreateInstance(shell.CLSID_ShellLink, None, pythoncom.CLSCTX_INPROC_SERVER, shell.IID_IShellLink)
    link.QueryInterface(pythoncom.IID_IPersistFile).Load(str(folder / "menu" / "FeatureLens.lnk"))
    program = Path(link.GetPath(shell.SLGP_RAWPATH)[0])
    assert program.name == "pythonw.exe" and program.exists() and link.GetArguments() == "-P -m featurelens_gui"
    path, index = link.GetIconLocation()
    with Image.open(path) as icon:
        assert index == 0 and icon.format == "ICO" and {(16, 16), (256, 256)} <= icon.info["sizes"]


@on_windows
def test_a_start_menu_that_cannot_be_written_is_a_sentence(folder):
    (folder / "menu").touch()
    with pytest.raises(InputError, match="Could not write the entry"):
        applications.add_to_applications()
