"""The dialogs that come before a figure or a report is saved."""

from PySide6.QtWidgets import QBoxLayout, QLineEdit, QPlainTextEdit, QWidget

from featurelens.presenting.charts.kinds import Chart
from featurelens.writing.cover import REPORT_FORMATS, Cover
from featurelens.writing.figure_size import CM, FIGURE_FORMATS, FigureSize
from featurelens_gui import theme
from featurelens_gui.dialogs import Dialog
from featurelens_gui.form import CAPTION_WIDTH, Form
from featurelens_gui.widgets import column, combo, label, named, row


class FigureDialog(Dialog):
    def __init__(self, parent: QWidget, chart: Chart) -> None:
        super().__init__(parent, "Save figure", "Save…")
        self.format = combo("Format", self._describe, (form.upper() for form in FIGURE_FORMATS))
        self.form, self._pixels = Form(FigureSize.fitting(chart)), label(style="soft")
        self.form.changed.connect(self._describe)
        self.title = named(QLineEdit(chart.title), "Title")
        self.title.setCursorPosition(0)
        fields = (_captioned("Title", self.title), _captioned("Format", self.format), self.form, self._pixels)
        self.fill(column(*fields, gap=6))
        self.setMinimumWidth(480)
        self._describe()

    def _describe(self) -> None:
        size = self.form.values()
        self.confirm.setEnabled(size is not None)
        if size:
            pixels = f"{int(size.width * CM * size.dpi):,} × {int(size.height * CM * size.dpi):,} pixels, on white"
            self._pixels.setText(pixels if self.format.currentIndex() == 0 else "Shapes and real text, on white")


class ReportDialog(Dialog):
    """It opens with what the user last typed. An empty title stands for the usual one."""

    def __init__(self, parent: QWidget, last: Cover, usual_title: str) -> None:
        super().__init__(parent, "Report", "Save…")
        self.title, self.notes = named(QLineEdit(last.title), "Title"), named(QPlainTextEdit(last.notes), "Notes")
        self.title.setPlaceholderText(usual_title)
        self.notes.setPlaceholderText("Your own words, under the title")
        self.notes.setTabChangesFocus(True)
        self.format = combo("Format", lambda: None, (form.upper() for form in REPORT_FORMATS))
        fields = (("Title", self.title), ("Notes", self.notes), ("Format", self.format))
        self.fill(column(*(_captioned(*field) for field in fields), gap=6))
        self.resize(520, 300)

    def cover(self) -> Cover:
        return Cover(self.title.text(), self.notes.toPlainText())


def _captioned(text: str, field: QWidget) -> QBoxLayout:
    caption = label(text, "soft")
    caption.setFixedWidth(theme.scaled(CAPTION_WIDTH))
    return row(caption, (field, 1), gap=6)
