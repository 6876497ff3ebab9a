"""Works the real window with the mouse and the keyboard, as a user would."""

import time

from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QPushButton

from featurelens.methods import catalog
from featurelens.runs.comparison import Compare
from featurelens_gui.combos import SearchPopup
from featurelens_gui.frame import Frame
from featurelens_gui.window import Window

LEFT = Qt.MouseButton.LeftButton
NO_KEYS = Qt.KeyboardModifier.NoModifier
IDLE_TURNS = 8


def entry_of(menu, text):
    return next(action for action in menu.actions() if action.text().replace("&", "").startswith(text))


class Driver:
    def __init__(self, size=(1280, 720)):
        self.frame = Frame()
        self.window = Window(self.frame)
        self.workspace = self.window.workspace
        self.frame.resize(*size)
        self.frame.show()
        QTest.qWaitForWindowExposed(self.frame)

    @property
    def run(self):
        return self.workspace.current.run

    @property
    def page(self):
        return self.window.result.page

    @property
    def answer(self):
        return self.window.result.answer

    @property
    def headline(self):
        """The whole sentence, as a screen reader gives it."""
        return self.answer.claim.accessibleName()

    def pause(self, seconds=0.01):
        """Unlike QTest.qWait, this lets the workers have the interpreter."""
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            QApplication.processEvents()
            QApplication.sendPostedEvents(None, 52)  # deferred deletions
            time.sleep(0.002)

    def wait(self, condition, seconds=240):
        end = time.monotonic() + seconds
        while not (found := condition()):
            assert time.monotonic() < end, "the window never got there"
            self.pause()
        return found

    def settle(self):
        """Until no job is left, the follow-up ones included."""
        self.wait(self._stays_idle)

    def _stays_idle(self):
        """A job's successor may be queued for a later turn of the event loop, however long a turn takes."""
        for _ in range(IDLE_TURNS):
            if self.workspace.jobs.running or self.window.result.pending:
                return False
            self.pause(0.004)
        return not self.workspace.jobs.running and not self.window.result.pending

    def click(self, widget):
        assert widget.isVisible() and widget.isEnabled()
        QTest.mouseClick(widget, LEFT)

    def press(self, text, within=None):
        """Click the button with this text."""
        buttons = (within or self.frame).findChildren(QPushButton)
        self.click(
            next(b for b in buttons if b.isVisible() and text in (b.text().replace("&", ""), b.accessibleName()))
        )

    def type(self, widget, text):
        QTest.keyClick(widget, Qt.Key.Key_A, Qt.KeyboardModifier.ControlModifier)
        QTest.keyClick(widget, Qt.Key.Key_Delete)
        QTest.keyClicks(widget, text)

    def select(self, combo, text):
        combo.showPopup()
        if popup := next((each for each in combo.findChildren(SearchPopup) if each.isVisible()), None):
            popup.search.setText(text)
            QTest.keyClick(popup.search, Qt.Key.Key_Return)
            assert combo.currentText() == text
            return
        view, index = combo.view(), combo.model().index(combo.findText(text), 0)
        assert index.isValid(), text
        view.setCurrentIndex(index)
        QTest.keyClick(view, Qt.Key.Key_Return)

    def dialog(self, kind):
        return self.wait(lambda: next((d for d in self.frame.findChildren(kind) if d.isVisible()), None))

    def name_file(self, path):
        dialog = self.dialog(QFileDialog)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()
        self.pause()

    def menu(self, button, text, within=None):
        """Choose the entry of a button's menu that starts with this text, or else the one `within` that submenu."""
        menu = button.menu()
        menu.popup(button.mapToGlobal(button.rect().bottomLeft()))
        action = entry_of(menu, text)
        if within:
            menu.close()
            entry_of(action.menu(), within).trigger()
        else:
            QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())

    def open(self, location):
        self.frame.dropped.emit(str(location))
        self.settle()

    def choose(self, id, settle=True):
        methods, kind = self.window.methods, Compare if id == Compare.id() else catalog.find(id)
        if kind is Compare:
            self.click(self.window.runs.compare)
        elif kind in methods.buttons:
            self.click(methods.buttons[kind])
        else:
            self.click(methods.reduce if kind.family() == "reductions" else methods.select)
            methods.list.scrollToItem(methods.items[kind])
            place = methods.list.visualItemRect(methods.items[kind]).center()
            QTest.mouseClick(methods.list.viewport(), LEFT, pos=place)
        if settle:
            self.settle()

    def fill(self, **settings):
        for name, text in settings.items():
            widget = self.window.parameters.form.editors[name].widget
            if hasattr(widget, "findText"):
                self.select(widget, text)
            else:
                self.type(widget, text)

    def start(self):
        self.click(self.window.parameters.run)

    def compute(self, id, **settings):
        """Choose a method, fill its form, and see it through, cheap or not."""
        self.choose(id, settle=False)
        self.fill(**settings)
        self.start()
        self.settle()
        return self.run

    def turn(self, title):
        tabs = self.window.result.tabs
        if title in ("Table", "Columns"):
            self.press(title, self.window.dataset)
        elif self.workspace.browsing:
            self.click(self.answer.back)
        position = [tabs.tabText(at) for at in range(tabs.count())].index(title)
        QTest.mouseClick(tabs, LEFT, pos=tabs.tabRect(position).center())
        self.pause()
        return self.page

    def tick(self, entry):
        runs = self.window.runs
        runs.list.scrollToItem(runs.items[entry])
        area = runs.list.visualItemRect(runs.items[entry])
        QTest.mouseClick(runs.list.viewport(), LEFT, pos=area.topLeft() + QPointF(11, area.height() / 2).toPoint())

    def export(self, text, path, within=None):
        self.menu(self.window.export, text, within)
        self.name_file(path)
        self.settle()

    def place(self, canvas, x, y):
        """Where a plot's point is in its viewport."""
        return canvas.widget.mapFromScene(canvas.view.mapViewToScene(QPointF(x, y)))

    def click_plot(self, canvas, x, y):
        QTest.mouseClick(canvas.widget.viewport(), LEFT, pos=self.place(canvas, x, y))
        self.pause()

    def drag(self, canvas, points, keys=NO_KEYS):
        viewport, places = canvas.widget.viewport(), [self.place(canvas, *point) for point in points]
        QTest.mousePress(viewport, LEFT, keys, places[0])
        for place in places:
            self.pause(0.02)  # pyqtgraph drops moves that come too fast
            QTest.mouseMove(viewport, place)
        QTest.mouseRelease(viewport, LEFT, keys, places[-1])
        self.pause()
