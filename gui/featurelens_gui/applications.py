"""An entry for FeatureLens among the system's applications."""

import sys
from pathlib import Path

from PIL import Image
from PySide6.QtCore import QStandardPaths
from PySide6.QtGui import QImage

from featurelens.writing.files import failing_clearly
from featurelens_gui import theme
from featurelens_gui.faults import data_folder

NAME = "FeatureLens"
DESCRIPTION = "Feature selection and dimensionality reduction"
ARGUMENTS = "-P -m featurelens_gui"  # it starts in the home folder, where a csv.py must not pass for Python's own
ICON_FORMATS = {"win32": "ico", "darwin": "icns"}
ICON_PIXELS = 512


def add_to_applications() -> None:
    icon = data_folder() / f"featurelens.{ICON_FORMATS.get(sys.platform, 'png')}"
    with failing_clearly(icon):
        icon.parent.mkdir(parents=True, exist_ok=True)
        logo = theme.logo().pixmap(ICON_PIXELS).toImage().convertToFormat(QImage.Format.Format_RGBA8888)
        Image.frombytes("RGBA", (logo.width(), logo.height()), bytes(logo.constBits())).save(icon)
    with failing_clearly(Path("the entry among your applications")):
        if sys.platform == "win32":
            _add_to_start_menu(icon)
        else:
            _add_on_linux_or_mac(icon)


def start_menu() -> Path:
    return Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.ApplicationsLocation))


def _add_to_start_menu(icon: Path) -> None:
    """Windows asks for an icon's index beside its path, which pyshortcuts cannot give."""
    import pythoncom
    from win32com.shell import shell

    link = pythoncom.CoCreateInstance(shell.CLSID_ShellLink, None, pythoncom.CLSCTX_INPROC_SERVER, shell.IID_IShellLink)
    link.SetPath(str(Path(sys.executable).with_name("pythonw.exe")))  # which has no console
    link.SetArguments(ARGUMENTS)
    link.SetWorkingDirectory(str(Path.home()))
    link.SetDescription(DESCRIPTION)
    link.SetIconLocation(str(icon), 0)
    try:
        link.QueryInterface(pythoncom.IID_IPersistFile).Save(str(start_menu() / f"{NAME}.lnk"), True)
    except pythoncom.com_error as error:
        raise OSError(error.strerror) from error


def _add_on_linux_or_mac(icon: Path) -> None:
    from pyshortcuts import make_shortcut

    make_shortcut(
        ARGUMENTS,
        name=NAME,
        description=DESCRIPTION,
        icon=str(icon),
        executable=f'"{sys.executable}"',  # it becomes part of a command line, and may hold spaces
        terminal=False,
        desktop=False,
        startmenu=True,
        macos_app=True,
    )
