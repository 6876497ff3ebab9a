"""Every method with default settings on tables of several shapes: its time, and the estimate that the user is shown."""

import os
import re
import tempfile
import threading
from pathlib import Path

from featurelens.base.errors import InputError, Stopped
from featurelens.base.progress import Progress
from featurelens.base.threads import take_over_process
from featurelens.data.reading import open_source
from featurelens.methods import catalog
from featurelens.presenting.warming import warm
from featurelens.runs import running
from featurelens.runs.comparison import Compare
from tests.benchmarks.generated import SHAPES, written
from tests.benchmarks.measuring import fresh_process, heading, line, peak_megabytes, seconds, timed

PATIENCE = float(os.environ.get("PATIENCE", 20))  # seconds
COLUMNS = ("small", "tall / 10", "tall", "wide / 10", "wide", "40 classes", "mixed", "numeric target")
VERIFIED = ("correlation", "lasso", "forest_impurity", "forward", "pca")


def patiently(work, estimate):
    """A cell of the table, and the work's value. Past PATIENCE, the time is worked out from the share done."""
    progress = Progress()
    timer = threading.Timer(PATIENCE, progress.stop)
    timer.start()
    try:
        (time, value), rough = timed(work, progress), ""
    except Stopped:
        time, value, rough = PATIENCE / max(progress.status.fraction, 1e-3), None, "~"
    finally:
        timer.cancel()
    off = estimate and max(time, estimate) > 2 and not 1 / 3 <= estimate / time <= 3
    return rough + seconds(time) + (f" († {seconds(estimate)})" if off else ""), value


def measure(method, path, verify):
    """The cells of a run and of its verification, and the peak memory."""
    take_over_process()
    source = open_source(path)
    try:
        resolved = running.prepare(method, source.data)
    except InputError:
        return "refused", "", 0
    if (estimate := resolved.estimate(source.data)) < 1:
        running.execute(method, source, Progress())
    else:
        warm(method, source.data, Progress())
    searching, run = patiently(lambda progress: running.execute(method, source, progress), estimate)
    verifying = ""
    if verify and run and run.awaits_verification:
        estimate = running.verifying_seconds(resolved, source.data)
        verifying, _ = patiently(lambda progress: running.verify(run, progress), estimate)
    return searching, verifying, peak_megabytes()


def main(only):
    methods = {id: kind() for id, kind in catalog.methods().items()} | {"compare": Compare()}
    methods |= {f"forward {model}": catalog.find("forward")(model=model) for model in ("lda", "knn", "tree", "svm")}
    heading("Method", *(SHAPES[shape].title for shape in COLUMNS))
    peaks = dict.fromkeys(COLUMNS, (0, ""))
    with tempfile.TemporaryDirectory() as folder:
        for id, method in methods.items():
            cells = {}
            for shape in (shape for shape in COLUMNS if re.search(only, f"{shape}: {id}")):
                with fresh_process("featurelens.runs.comparison") as process:
                    job = process.submit(measure, method, written(shape, Path(folder)), id in VERIFIED)
                    *cells[shape], peak = job.result()
                peaks[shape] = max(peaks[shape], (peak, id))
            for part, name in enumerate((f"`{id}`", "and verifying it")):
                if any(pair[part] for pair in cells.values()):
                    line(name, *(cells[shape][part] if shape in cells else "" for shape in COLUMNS))
    line("Highest peak memory", *(f"{peak:.0f} MB (`{id}`)" if id else "" for peak, id in peaks.values()))
