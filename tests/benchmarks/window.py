"""The window's own figures. Run it on a display, such as under xvfb-run."""

import gc
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from itertools import product
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QPushButton

from featurelens.data.reading.samples import SAMPLES
from featurelens.methods import catalog
from featurelens.presenting.warming import load_engine, load_scikit_learn, warm, warm_drawing
from featurelens.runs.applying import can_apply
from featurelens.writing import exports, project
from featurelens_gui import app, documents
from featurelens_gui.applied import Request
from featurelens_gui.job import Job
from featurelens_gui.plots.layers import CloudItem
from featurelens_gui.views.performance import THRESHOLD, PerformanceView
from tests.benchmarks.generated import written
from tests.benchmarks.measuring import heading, line, peak_megabytes, seconds
from tests.gui.driver import Driver

# The real launcher, which says when it first paints, when its start screen is ready, and when it has a verified result.
LAUNCH = """
import os, sys, time
from featurelens_gui import app, frame
from PySide6.QtCore import QTimer
def say(what):
    print(what, time.time() - float(sys.argv[1]), flush=True)
def painted(self, event):
    del frame.Frame.paintEvent
    say("shown")
    QTimer.singleShot(0, wait)
def wait(stage=0):
    from PySide6.QtWidgets import QApplication
    window = next(w for w in QApplication.topLevelWidgets() if isinstance(w, frame.Frame)).centralWidget()
    if stage == 0 and hasattr(window, "workspace"):
        say("ready")
        window.documents.open("sample:wine")
        stage = 1
    elif stage == 1 and window.workspace.source:
        window.workspace.choose(sys.modules["featurelens.methods.catalog"].find(sys.argv[2]))
        if not window.workspace.current:
            window.workspace.run()
        stage = 2
    elif stage == 2 and window.workspace.current.run and window.workspace.current.run.complete:
        say("result")
        stage = 3
    elif stage == 3 and window.workspace.current.run.verified:
        say("verified")
        os._exit(0)
    QTimer.singleShot(10, lambda: wait(stage))
frame.Frame.paintEvent = painted
app.main(None)
"""


TOURS = {
    "small": {"auto": {}, "forward": {}, "compare": {}, "pca": {}, "umap": {}},
    "tall / 10": {"correlation": {"k": "8"}, "pca": {}},
    "wide": {"correlation": {"k": "50"}, "pca": {}},
    "40 classes": {"correlation": {"k": "8"}},
    "numeric target": {"correlation": {"k": "8"}},
}


def milliseconds(value):
    return f"{1000 * value:.0f} ms"


def worst_of(found):
    """The longest of each kind of time, with the name that it is found under."""
    names = [max(found, key=lambda name: found[name][part]) for part in range(len(next(iter(found.values()))))]
    return [f"{milliseconds(found[name][part])} ({name})" for part, name in enumerate(names)]


class Bench:
    def __init__(self, only, folder):
        self.only, self.folder, self.user = only, folder, Driver()
        self.workspace = self.user.workspace
        self.user.window.result.prepare_pages()
        self.user.pause(1)
        self.workspace.failed.connect(lambda fault: print(*fault, file=sys.stderr))

    @contextmanager
    def stalls(self):
        """Collects the gaps between the ticks of a 5 ms timer, and in `self.busy` this thread's CPU time in each."""
        gaps, self.busy, last = [0.0], [0.0], [time.perf_counter(), time.thread_time()]

        def tick():
            gaps.append(time.perf_counter() - last[0])
            self.busy.append(time.thread_time() - last[1])
            last[:] = time.perf_counter(), time.thread_time()

        timer = QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(tick)
        timer.start()
        yield gaps
        timer.stop()

    def wanted(self, name):
        return re.search(self.only, name)

    def start_up(self):
        for id, when in product(("forward", "auto"), ("first ever", "later")):
            if self.wanted(name := f"Start, {when}: {id} on a sample"):
                cache = {"NUMBA_CACHE_DIR": str(self.folder / f"kernels-{id}")} if when == "first ever" else {}
                command = [sys.executable, "-c", LAUNCH, str(time.time()), id]
                said = subprocess.check_output(command, env=os.environ | cache, text=True)
                shown, ready, result, verified = (seconds(float(row.split()[1])) for row in said.splitlines())
                line(name, f"window {shown}, start screen {ready}, result {result}, verified {verified}")

    def one_run(self, id, patience):
        """Seconds to the first update, the longest stall, and seconds for Stop."""
        user, stop = self.user, 0.0
        with self.stalls() as gaps:
            start = time.perf_counter()
            user.choose(id, settle=False)
            if not self.workspace.current and not self.workspace.plan().obstacle:
                user.start()
            entry = self.workspace.current
            if entry is None:
                return 0, max(gaps), 0
            user.wait(lambda: entry.run or not entry.computing or time.perf_counter() > start + patience)
            first = time.perf_counter() - start
            user.pause(0.05)
            user.wait(lambda: not self.workspace.foreground() or time.perf_counter() > start + patience)
            while self.workspace.foreground():
                start = time.perf_counter()
                user.press("Stop")
                QApplication.processEvents()
                stop = max(stop, time.perf_counter() - start)
                user.pause(0.05)
            tabs = user.window.result.tabs
            for title in [tabs.tabText(at) for at in range(tabs.count())][::-1]:
                user.turn(title)
                user.settle()
        self.workspace.remove(entry)
        return first, max(gaps), stop

    def methods(self, name, location, patience, warm_first):
        if not self.wanted(name):
            return
        path = location()
        with self.stalls() as opening:
            self.user.open(path)
        for id in catalog.methods() if warm_first else ():
            self.one_run(id, 0.3)
        found = {id: self.one_run(id, patience) for id in catalog.methods()}
        first, stall, stop = worst_of(found)
        live = f"first update {first}, " if name.startswith("Sample") else ""
        line(name, f"{live}stall {stall}, Stop {stop}, stall while opening {milliseconds(max(opening))}")

    def on_samples(self, id):
        """One method's worst figures over the samples, which is far quicker than running all of them."""
        if not self.wanted(name := f"Live: {id}"):
            return
        found = {}
        for sample in SAMPLES:
            self.user.open(f"sample:{sample}")
            self.warm(catalog.find(id)())
            found[sample] = self.one_run(id, 0.6)
        line(name, "first update {}, stall {}, Stop {}".format(*worst_of(found)))

    def pages(self, name, location, methods):
        """Every page and view of the data and of some runs, with new rows where they apply."""
        if not self.wanted(name := f"Pages: {name}"):
            return
        found = {}
        for step, act in self.tour(location(), methods):
            with self.stalls() as gaps:
                act()
                self.user.settle()
            found[step] = (max(gaps), max(self.busy))
        stall, busy = worst_of(found)
        line(name, f"stall {stall}, of the window's own CPU time {busy}")

    def tour(self, path, methods):
        """Each step's name, and what takes it."""
        user, window = self.user, self.user.window
        yield "opening", partial(user.open, path)
        for title in ("Columns", "Table"):
            yield title, partial(user.turn, title)
        yield "the list of targets", window.dataset.target.showPopup
        (QApplication.activePopupWidget() or window.dataset.target.view()).close()
        for id, settings in methods.items():
            yield id, partial(user.compute, id, **settings)
            if can_apply(user.run) and isinstance(path, Path):
                yield f"{id}, applying", partial(window.applier.apply, self.workspace.current, Request(path))
            tabs = window.result.tabs
            for title in [tabs.tabText(at) for at in range(tabs.count())]:
                yield f"{id}, {title}", partial(user.turn, title)
                yield from ((f"{id}, {title}, {view}", act) for view, act in self.views())
            yield f"{id}, the Export menu", window.export.menu().aboutToShow.emit

    def views(self):
        page = self.user.page
        for choice in page.findChildren(QPushButton):
            if choice.isVisible() and choice.isCheckable() and choice.text():
                yield choice.text(), choice.click
        for view in page.findChildren(PerformanceView):
            if view.separation.canvas.chart:
                view.views.turn_to(view.views.widget(THRESHOLD))
                yield "moving the threshold", partial(view.separation.canvas.picked.emit, 20)

    def warm(self, method):
        """As the window does while the user looks at the data."""
        self.workspace.jobs.start(Job("", partial(warm, method, self.workspace.source.data)))
        self.user.settle()

    def playback(self):
        if not self.wanted(name := "t-SNE of 70,000 digits"):
            return
        user, paints, paint = self.user, {}, CloudItem.paint
        user.open(Path(os.environ["FEATURELENS_DATA"]) / "mnist.npz")
        with self.stalls() as gaps:
            user.compute("tsne")
        user.page.player.seek(0)
        # Each frame has an item of its own, which Qt may paint more than once.
        CloudItem.paint = lambda item, *rest: paints.update(
            {vars(item).setdefault("tag", object()): paint(item, *rest)}
        )
        user.press("Play or pause")
        user.pause(4)
        CloudItem.paint = paint
        line(
            name,
            f"{len(paints) / 4:.0f} frames a second, stall {milliseconds(max(gaps))}, peak {peak_megabytes():.0f} MB",
        )
        self.exports("Exports of that run")

    def exports(self, name):
        run, folder = self.user.run, self.folder / "exports"
        works = {
            "all files": lambda progress: exports.save_all(run, folder, progress),
            "project": lambda progress: project.save(project.Project(run.source, [run]), folder / "p", progress),
        }
        cells = []
        for what, work in works.items():
            with self.stalls() as gaps:
                job = self.workspace.jobs.start(Job(what, work))
                self.user.settle()
            cells.append(f"{what} {seconds(job.seconds)}, stall {milliseconds(max(gaps))}")
        line(name, "; ".join(cells))


def main(only):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ.update(XDG_CONFIG_HOME=name, XDG_DATA_HOME=name)
        documents.REAL_SECONDS = float("inf")
        load_engine()  # as the window does: without it, BLAS starts threads of its own inside every worker
        app.configure(QApplication([]))
        bench = Bench(only, folder)
        load_scikit_learn()
        warm_drawing()
        gc.freeze()  # as the window does
        heading("Job", "The worst of all methods, unless one is named")
        bench.start_up()
        bench.playback()
        for id in ("auto", "boruta", "umap"):
            bench.on_samples(id)
        for id, sample in SAMPLES.items():
            bench.methods(
                f"Sample: {sample.title}",
                lambda id=id: f"sample:{id}",
                1.0,
                warm_first=id in ("breast_cancer", "digits"),
            )
        for shape in ("tall", "wide", "mixed"):
            bench.methods(f"Generated: {shape}", lambda shape=shape: written(shape, folder), 2.0, warm_first=False)
        for shape, methods in TOURS.items():
            bench.pages(shape, lambda shape=shape: written(shape, folder), methods)
        bench.pages("faces", lambda: "sample:faces", {"pca": {}, "correlation": {"k": "20"}})
        if bench.wanted(job := "Exports of forward selection on 100,000 rows"):
            bench.user.open(written("tall / 10", folder))
            bench.user.compute("forward", k="5")
            bench.exports(job)
        bench.user.frame.close()
