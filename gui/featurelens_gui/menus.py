"""The menu bar and its shortcuts."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu, QMessageBox

from featurelens.base.errors import InputError
from featurelens.base.version import VERSION
from featurelens.data.reading.samples import PREFIX, SAMPLES
from featurelens_gui import theme
from featurelens_gui.applications import add_to_applications
from featurelens_gui.documents import Documents, recent_files
from featurelens_gui.widgets import mnemonic_free, refill_on_show, submenu

if TYPE_CHECKING:
    from featurelens_gui.window import Window

SCORES = """\
<p><b>The headline score</b> is from rows that the method never saw. The whole method, including the choice of how many
features to keep, is rerun on each training fold and scored on the rest. The brackets hold its 95% interval.</p>
<p><b>The search's own score</b> is what the search saw while choosing. It is always too good, and on wide data far too
good, so do not report it.</p>
<p><b>The 1-SE line</b> lies one standard error from the best score. The fewest features that reach it are chosen.</p>
<p><b>Stability</b> is how far the reruns agree on the features: 1 is perfect and 0 is chance.</p>
<p><b>Neighbours kept</b> is the share of each row's nearest neighbours that are still its nearest on a map.</p>"""
GESTURES = """\
<p><b>Bars and traces:</b> click, drag or use the arrow keys to choose how many features to keep.</p>
<p><b>Maps:</b> drag or use the arrow keys to pan; scroll or press + and − to zoom; double-click or press Home to see it
all. Click a point to mark its true neighbours.</p>
<p><b>Selecting points:</b> hold Shift and drag around them. Or press Space for a ring, move and zoom the map under it,
and press Space again.</p>
<p><b>Runs:</b> tick several to compare them, set them side by side or report them. F2 or a double click renames
one, and Delete removes it.</p>"""
ABOUT = f"""\
<p><b>FeatureLens {VERSION}</b><br>Feature selection and dimensionality reduction. MIT licence.</p>
<p>Built on Qt (PySide6), pyqtgraph, NumPy, Numba, pandas and scikit-learn. Icons by Lucide.</p>
<p>Qt and PySide6 are used unchanged under the GNU Lesser General Public License, version 3. You may replace them with
versions of your own. Their source is at code.qt.io, and the licence at gnu.org/licenses/lgpl-3.0.</p>"""


def fill_open_menu(documents: Documents, menu: QMenu, shortcuts: bool = False) -> None:
    for title, act, keys in (
        ("Open &table…", documents.ask_table, "Ctrl+O"),
        ("Open &image folder…", documents.ask_images, "Ctrl+Shift+O"),
        ("Open &project…", documents.ask_project, "Ctrl+Alt+O"),
    ):
        _add(menu, title, act, keys if shortcuts else "")

    def fill_recent(recent: QMenu) -> None:
        for location in recent_files():
            _add(recent, mnemonic_free(Path(location).name), partial(documents.open, location))
        if recent.isEmpty():
            recent.addAction("Nothing yet").setEnabled(False)

    refill_on_show(submenu(menu, "Open &recent"), fill_recent)
    samples = submenu(menu, "Open sa&mple")
    for id, sample in SAMPLES.items():
        _add(samples, sample.title, partial(documents.open, PREFIX + id))


def build_menus(window: "Window") -> None:
    bar, documents, workspace = window.frame.menuBar(), window.documents, window.workspace
    file = submenu(bar, "&File")
    fill_open_menu(documents, file, shortcuts=True)
    file.addSeparator()
    with_data = [
        _add(file, "Import &options…", documents.preview, "Ctrl+I"),
        _add(file, "&Save project", documents.save, "Ctrl+S"),
        _add(file, "Save project &as…", partial(documents.save, anew=True), "Ctrl+Shift+S"),
        _add(file, "&Export…", window.export.showMenu, "Ctrl+Shift+E"),
    ]
    file.addSeparator()
    _add(file, "&Quit", window.frame.close, "Ctrl+Q")

    run = submenu(bar, "&Run")
    with_data += [
        _add(run, "&Find a method", window.find_method, "Ctrl+F"),
        _add(run, "&Run", window.parameters.run.click, "Ctrl+R"),
        _add(run, "&Compare", window.runs.compare.click, "Ctrl+M"),
        _add(run, "&Apply to…", window.apply_to.showMenu, "Ctrl+Shift+A"),
    ]
    _add(run, "&Stop", workspace.stop, "Ctrl+.")

    view, tabs = submenu(bar, "&View"), window.result.tabs
    for title, step, keys in (("&Next page", 1, "Ctrl+PgDown"), ("&Previous page", -1, "Ctrl+PgUp")):
        with_data.append(
            _add(view, title, lambda s=step: tabs.setCurrentIndex((tabs.currentIndex() + s) % tabs.count()), keys)
        )
    with_data += [
        _add(view, "&Table", window.dataset.table.click, "Ctrl+T"),
        _add(view, "&Columns", window.dataset.columns.click, "Ctrl+Shift+T"),
        view.addSeparator(),
        _add(view, "L&eft panel", partial(window.toggle_side, 0), "Ctrl+1"),
        _add(view, "&Right panel", partial(window.toggle_side, 1), "Ctrl+2"),
        _add(view, "&Fill the window with the plot", lambda: window.stage.toggle(window.result.page), "Ctrl+3"),
    ]
    _add(view, "L&arger text", partial(_step_text, window, 1)).setShortcuts(
        QKeySequence.listFromString("Ctrl++; Ctrl+=")
    )
    _add(view, "S&maller text", partial(_step_text, window, -1), "Ctrl+-")
    view.addSeparator()
    themes = QActionGroup(view)
    for mode in theme.MODES:
        action = themes.addAction(_add(view, f"&{mode.capitalize()} theme", partial(theme.choose, mode)))
        action.setCheckable(True)
        action.setChecked(mode == theme.mode())

    help_menu = submenu(bar, "&Help")
    _add(help_menu, "&Reading the scores", partial(_tell, window, "Reading the scores", SCORES), "F1")
    with_data.append(_add(help_menu, "This m&ethod", window.parameters.help.click, "Shift+F1"))
    _add(help_menu, "&Mouse and keys", partial(_tell, window, "Mouse and keys", GESTURES))
    help_menu.addSeparator()
    _add(help_menu, "Add to my a&pplications", partial(_add_to_applications, window))
    _add(help_menu, "&About FeatureLens", partial(_tell, window, "About FeatureLens", ABOUT))

    def enable() -> None:
        for action in with_data:
            action.setEnabled(workspace.source is not None)

    enable()
    workspace.source_changed.connect(enable)


def _add(menu: QMenu, title: str, act: Callable[..., object], keys: str = "") -> QAction:
    action = menu.addAction(title)
    action.setShortcut(QKeySequence(keys))
    action.triggered.connect(lambda: act())
    return action


def _step_text(window: "Window", step: int) -> None:
    position = theme.TEXT_SIZES.index(theme.text_size()) + step
    if 0 <= position < len(theme.TEXT_SIZES):
        window.set_text_size(theme.TEXT_SIZES[position])


def _add_to_applications(window: "Window") -> None:
    try:
        add_to_applications()
    except InputError as error:
        window.notice.offer(str(error))
    else:
        window.status.tell("FeatureLens is now among your applications")


def _tell(window: "Window", title: str, text: str) -> None:
    box = QMessageBox(QMessageBox.Icon.NoIcon, title, text, QMessageBox.StandardButton.Ok, window)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.setModal(False)
    box.show()
