"""Light and dark looks, and the icons."""

from functools import cache
from string import Template

from PySide6.QtCore import QSettings, QSize, Qt
from PySide6.QtGui import QColor, QFont, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtWidgets import QApplication

from featurelens.presenting.charts import palette
from featurelens_resources import RESOURCES

MODES = ("system", "light", "dark")
TEXT_SIZES = (100, 115, 130, 150)  # percent
GAP = 8
MARGIN = 12
ICON_WITH_MARGIN = QSize(19, 14)

_LIGHT = palette.LIGHT | {
    "window": "#f3f5f9",
    "field": "#ffffff",
    "border": "#d9dee7",
    "highlight": "#e2ebfe",
    "button": "#2f6fed",
    "warning": "#a8430a",
    "warning_fill": "#fdf0dc",
}
_DARK = palette.DARK | {
    "window": "#14181f",
    "field": "#252b37",
    "border": "#343c4b",
    "highlight": "#283a5e",
    "button": "#3b74e8",
    "warning": "#f5b35c",
    "warning_fill": "#3a2f1e",
}
_PIXELS = {"small": 11, "body": 13, "title": 15, "headline": 18, "icon": 16}
_colors = dict(_LIGHT)
_sizes = {"text": 100}


def color(name: str, alpha: float = 1.0) -> QColor:
    """A role's colour in the present theme; #rrggbb stands for itself."""
    shade = QColor(_colors.get(name, name))
    shade.setAlphaF(alpha)
    return shade


@cache
def icon(name: str) -> QIcon:
    return QIcon(str(RESOURCES / "icons" / f"{name}.svg"))


@cache
def icon_before_text(name: str) -> QIcon:
    """With a margin on its right, since Qt sets a button's text against its icon."""
    sharpness = 4
    canvas = QPixmap(ICON_WITH_MARGIN * sharpness)
    canvas.fill(Qt.GlobalColor.transparent)
    with QPainter(canvas) as painter:
        icon(name).paint(painter, 0, 0, canvas.height(), canvas.height())
    return QIcon(canvas)


def logo() -> QIcon:
    return QIcon(str(RESOURCES / "featurelens.svg"))


def small_font(pixels: int = 11) -> QFont:
    font = QApplication.font()
    font.setPixelSize(scaled(pixels))
    return font


def scaled(pixels: int) -> int:
    """A length that goes with the size of the text."""
    return round(pixels * text_size() / 100)


def text_size() -> int:
    return _sizes["text"]


def choose_text_size(percent: int) -> None:
    QSettings().setValue("text_size", percent)
    apply()


def mode() -> str:
    return str(QSettings().value("theme", "system"))


def choose(new_mode: str) -> None:
    QSettings().setValue("theme", new_mode)
    apply()


def install(app: QApplication) -> None:
    app.setStyle("Fusion")
    font = app.font()
    font.setFamilies(["Inter", "Segoe UI", font.family()])
    app.setFont(font)
    app.setWindowIcon(logo())
    app.styleHints().colorSchemeChanged.connect(apply)
    apply()


def apply() -> None:
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    dark = app.styleHints().colorScheme() == Qt.ColorScheme.Dark if mode() == "system" else mode() == "dark"
    _sizes["text"] = next((size for size in TEXT_SIZES if str(size) == str(QSettings().value("text_size"))), 100)
    app.setFont(small_font(_PIXELS["body"]))
    _colors.update(_DARK if dark else _LIGHT)
    colors, role = QPalette(color("field"), color("window")), QPalette.ColorRole
    for name, roles in {
        "ink": (role.WindowText, role.Text, role.ButtonText, role.HighlightedText, role.ToolTipText),
        "paper": (role.Base, role.ToolTipBase),
        "soft": (role.PlaceholderText,),
        "highlight": (role.Highlight,),
        "accent": (role.Link, role.Accent),
    }.items():
        for each in roles:
            colors.setColor(each, color(name))
    app.setPalette(colors)
    sheet = Template((RESOURCES / "style.qss").read_text("utf-8"))
    sizes = {f"{name}_size": f"{scaled(pixels)}px" for name, pixels in _PIXELS.items()}
    app.setStyleSheet(sheet.substitute(_colors | sizes, icons=(RESOURCES / "icons").as_posix()))
