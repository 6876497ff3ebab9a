"""An entry for FeatureLens among the system's applications."""

import sys
from pathlib import Path

from PIL import Image
from PySide6.QtGui import QImage

from featurelens.writing.files import failing_clearly
from featurelens_gui import theme
from featurelens_gui.faults import data_folder

ICON_FORMATS = {"win32": "ico", "darwin": "icns"}
ICON_PIXELS = 512


def add_to_applications() -> None:
    from pyshortcuts import make_shortcut

    icon = data_folder() / f"featurelens.{ICON_FORMATS.get(sys.platform, 'png')}"
    # pythonw has no console. Elsewhere the path becomes part of a command line, where it may hold spaces.
    python = str(Path(sys.executable).with_name("pythonw.exe")) if sys.platform == "win32" else f'"{sys.executable}"'
    with failing_clearly(icon):
        icon.parent.mkdir(parents=True, exist_ok=True)
        logo = theme.logo().pixmap(ICON_PIXELS).toImage().convertToFormat(QImage.Format.Format_RGBA8888)
        Image.frombytes("RGBA", (logo.width(), logo.height()), bytes(logo.constBits())).save(icon)
    with failing_clearly(Path("the entry among your applications")):
        make_shortcut(
            "-m featurelens_gui",
            name="FeatureLens",
            description="Feature selection and dimensionality reduction",
            icon=str(icon),
            executable=python,
            terminal=False,
            desktop=False,
            startmenu=True,
            macos_app=True,
        )
