"""Every method with default settings on tables of several shapes: its time, and the estimate that the user is shown."""

import re
import tempfile
import threading
from pathlib import Path

from engine import catalog, runs
from engine.comparison import Compare
from engine.errors import InputError, Stopped
from engine.progress import Progress
from engine.reading import open_source
from engine.warming import warm
from tests.benchmarks.generated import SHAPES, written
from tests.benchmarks.measuring import fresh_process, heading, line, peak_megabytes, seconds, timed

PATIENCE = 10  # seconds, after which the rest is worked out from the share that was done


def patiently(work):
    progress = Progress()
    timer = threading.Timer(PATIENCE, progress.stop)
    timer.start()
    try:
        return *timed(work, progress), ""
    except Stopped:
        return PATIENCE / max(progress.status.fraction, 1e-3), None, "~"
    finally:
        timer.cancel()


def measure(method, path, verify):
    source = open_source(path)
    try:
        estimate = runs.prepare(method, source.data).estimate(source.data)
    except InputError:
        return ["refused", "", "", ""]
    if estimate < 3:
        runs.execute(method, source, Progress())
    else:
        warm(method, source.data, Progress())
    time, run, rough = patiently(lambda progress: runs.execute(method, source, progress))
    checking = ""
    if verify and run and run.awaits_verification:
        check_time, _, check_rough = patiently(lambda progress: runs.verify(run, progress))
        checking = check_rough + seconds(check_time)
    wrong = max(time, estimate) > 1 and not 1 / 3 <= estimate / time <= 3
    return [
        rough + seconds(time),
        seconds(estimate) + (" (off)" if wrong else ""),
        checking,
        f"{peak_megabytes():.0f} MB",
    ]


def main(only):
    methods = {id: kind() for id, kind in catalog.methods().items()} | {"compare": Compare()}
    methods |= {f"forward {model}": catalog.find("forward")(model=model) for model in ("lda", "knn", "tree", "svm")}
    heading("Data: method", "Time", "Estimate", "Verifying", "Peak memory")
    with tempfile.TemporaryDirectory() as folder:
        for shape in SHAPES:
            for id, method in methods.items():
                if re.search(only, name := f"{shape}: {id}"):
                    with fresh_process("engine.comparison") as process:
                        verify = id in ("correlation", "forward", "pca")
                        line(name, *process.submit(measure, method, written(shape, Path(folder)), verify).result())
