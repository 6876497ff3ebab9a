"""A form made from any settings class, by a table from a setting's type to its editor."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import QEvent, QObject, QSize, Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFormLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QSpinBox,
    QWidget,
)

from featurelens.base.errors import InputError
from featurelens.base.settings import Setting, Settings
from featurelens.base.spelling import SPELLING, spelled, with_labels
from featurelens_gui import theme
from featurelens_gui.widgets import box, button, column, combo, label, say, tip

CAPTION_WIDTH = 86
TICKS_SHOWN, ROW_HEIGHT = 7, 22


class Editor(NamedTuple):
    """`hint` tells what a setting that is left to the data has become."""

    widget: QWidget
    get: Callable[[], Any]
    set: Callable[[Any], object]
    hint: Callable[[str], object] = lambda text: None


def _choice(setting: Setting, changed: Callable[[], None], choices: Collection[Any]) -> Editor:
    values = [None, *choices] if setting.optional else list(choices)
    widget = combo(
        setting.label, changed, (spelled(v) if setting.choices or setting.kind is bool else str(v) for v in values)
    )
    return Editor(
        widget,
        lambda: values[widget.currentIndex()],
        lambda value: widget.setCurrentIndex(values.index(value)),
        lambda text: widget.setItemText(0, text),
    )


def _tick(setting: Setting, changed: Callable[[], None]) -> Editor:
    widget = QCheckBox()
    widget.clicked.connect(changed)
    return Editor(widget, widget.isChecked, widget.setChecked)


def _whole(setting: Setting, changed: Callable[[], None]) -> Editor:
    widget = QSpinBox()
    low = int(-(2**30) if setting.low is None else setting.low)
    widget.setRange(low - setting.optional, int(setting.high or 2**31 - 1))  # one below the lowest stands for Auto
    widget.valueChanged.connect(changed)
    return Editor(
        widget,
        lambda: widget.value() if widget.value() >= low else None,
        lambda value: widget.setValue(low - 1 if value is None else value),
        widget.setSpecialValueText,
    )


def _line(setting: Setting, changed: Callable[[], None]) -> Editor:
    widget = QLineEdit()
    widget.setMaxLength(2**30)
    widget.textChanged.connect(changed)

    def get() -> Any:
        text = widget.text().replace(",", ".") if setting.kind is float else widget.text()
        return None if setting.optional and not text else setting.parse(text)

    return Editor(
        widget, get, lambda v: widget.setText("" if v is None else setting.format(v)), widget.setPlaceholderText
    )


def _several(changed: Callable[[], None], titles: Mapping[str, str]) -> Editor:
    widget = QListWidget()
    widget.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    widget.setFixedHeight(TICKS_SHOWN * theme.scaled(ROW_HEIGHT) + 2)
    items = {value: QListWidgetItem(title, widget) for value, title in titles.items()}
    for item in items.values():
        item.setSizeHint(QSize(0, theme.scaled(ROW_HEIGHT)))

    def tick(values: tuple[str, ...]) -> None:
        for value, item in items.items():
            item.setCheckState(Qt.CheckState.Checked if value in values else Qt.CheckState.Unchecked)

    def ticked() -> tuple[str, ...]:
        if values := tuple(value for value, item in items.items() if item.checkState() == Qt.CheckState.Checked):
            return values
        raise InputError("Tick at least one.")

    widget.itemChanged.connect(changed)
    return Editor(widget, ticked, tick)


class Form(QWidget):
    """Shows the settings in `only`, or all. `choices` narrows or supplies the values of some.

    A list setting whose choices map values to titles gets a box to tick for each. `folded` ones count as advanced.
    """

    changed = Signal()

    def __init__(
        self,
        values: Settings,
        only: Sequence[str] = (),
        choices: Mapping[str, Collection[str]] | None = None,
        least_caption: int = CAPTION_WIDTH,
        folded: Collection[str] = (),
    ) -> None:
        super().__init__()
        self._values, self._least_caption = values, least_caption
        self._quiet = True
        self.editors: dict[str, Editor] = {}
        self._problem = label(style="warning", wrap=True)
        basic, advanced = _grid(), _grid()
        settings = {name: values.settings()[name] for name in only or values.settings()}
        self._folded = {name for name, setting in settings.items() if setting.advanced or name in folded}
        for name, setting in settings.items():
            editor = self.editors[name] = self._editor(setting, (choices or {}).get(name, setting.choices))
            editor.set(getattr(values, name))
            caption = label(setting.label, "soft", wrap=True)
            caption.setFixedWidth(self._caption_width(settings, name in self._folded))
            caption.setBuddy(editor.widget)
            editor.widget.setAccessibleName(setting.label)
            editor.widget.setAccessibleDescription(help := with_labels(setting.help, type(values)))
            editor.widget.setMinimumWidth(20)
            editor.widget.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
            editor.widget.installEventFilter(self)
            for widget in (caption, editor.widget):
                widget.setToolTip(tip(help))
            grid = advanced if name in self._folded else basic
            if isinstance(editor.widget, QListWidget):  # it is the main thing, and needs the whole width
                grid.insertRow(0, editor.widget)
            else:
                grid.addRow(caption, editor.widget)
        self._advanced = box(advanced)
        self.more = button("Advanced", lambda: self._unfold(self._advanced.isHidden()), style="link")
        self.setLayout(column(basic, self.more, self._advanced, self._problem, gap=6))
        self.more.setVisible(advanced.rowCount() > 0)
        self._problem.hide()
        self._unfold(any(name in self._folded for name in values.changed()))
        self.show_resolved(None)
        self._quiet = False

    def fill(self, values: Settings) -> None:
        """Show other values, without calling it an edit."""
        if values != self.values():
            self._values, self._quiet = values, True
            for name, editor in self.editors.items():
                editor.set(getattr(values, name))
            self._quiet = False
            say(self._problem, "")

    def values(self) -> Any:
        """The settings as filled in, or None while one is not valid."""
        try:
            filled = type(self._values)(
                **(self._values.changed() | {name: e.get() for name, e in self.editors.items()})
            )
        except InputError as error:
            say(self._problem, self._in_labels(str(error)))
            return None
        say(self._problem, "")
        return filled

    def show_resolved(self, resolved: Settings | None) -> None:
        for name, editor in self.editors.items():
            setting, value = self._values.settings()[name], resolved and getattr(resolved, name)
            if setting.kind is tuple:
                editor.hint("a, b, …")
            elif setting.optional:
                try:
                    automatic = editor.get() is None and value is not None
                except InputError:
                    automatic = False
                shown = SPELLING.get(value, value) if setting.kind is str and not setting.choices else spelled(value)  # type: ignore[arg-type]
                editor.hint(f"Auto ({shown})" if automatic else "Auto")

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Scrolling the form must not change whichever setting passes under the pointer."""
        passing = (
            event.type() == QEvent.Type.Wheel and isinstance(watched, QSpinBox | QComboBox) and not watched.hasFocus()
        )
        if passing:
            event.ignore()
        return passing

    def _caption_width(self, settings: Mapping[str, Setting], folded: bool) -> int:
        """Captions wrap between words, and leave the rest of the width to the values."""
        captions = [setting.label for name, setting in settings.items() if (name in self._folded) == folded]
        widest = max(map(self.fontMetrics().horizontalAdvance, " ".join(captions).split()))
        return max(widest + 2, theme.scaled(self._least_caption))

    def _in_labels(self, refusal: str) -> str:
        """A refusal starts with the name that the command line has for the setting."""
        name, _, rest = refusal.partition(" ")
        setting = self._values.settings().get(name)
        return f"{setting.label if setting else name.capitalize()} {with_labels(rest, type(self._values))}"

    def _editor(self, setting: Setting, choices: Collection[str]) -> Editor:
        if isinstance(choices, Mapping):
            return _several(self._edit, choices)
        if choices or (setting.kind is bool and setting.optional):
            return _choice(setting, self._edit, choices or (True, False))
        return {bool: _tick, int: _whole}.get(setting.kind, _line)(setting, self._edit)

    def _edit(self) -> None:
        if not self._quiet:
            self.changed.emit()

    def _unfold(self, unfolded: bool) -> None:
        self._advanced.setVisible(unfolded)
        self.more.setIcon(theme.icon_before_text("chevron-down" if unfolded else "chevron-right"))


def _grid() -> QFormLayout:
    grid = QFormLayout()
    grid.setContentsMargins(0, 0, 0, 0)
    grid.setSpacing(6)
    grid.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    return grid
