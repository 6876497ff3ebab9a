"""Opening a clean CSV file, against plain pandas.read_csv, at two sizes each way; and applying a model to one."""

import gc
import re
import tempfile
from itertools import islice
from pathlib import Path

import pandas as pd

from featurelens.base.progress import Progress
from featurelens.data.reading import open_source
from featurelens.methods import catalog
from featurelens.runs import running
from featurelens.runs.applying import train
from featurelens.runs.outcomes import apply_to_file
from tests.benchmarks.generated import SHAPES, written
from tests.benchmarks.measuring import fresh_process, heading, line, peak_megabytes, seconds, timed


def measure(path, small):
    open_source(small)
    gc.freeze()  # as the window and the command line do
    before = peak_megabytes()
    ours = [timed(open_source, path)[0]]
    memory, theirs = peak_megabytes() - before, []
    for _ in range(5):
        theirs.append(timed(pd.read_csv, path)[0])
        ours.append(timed(open_source, path)[0])
    return seconds(min(ours)), seconds(min(theirs)), f"{min(ours) / min(theirs):.2f}", f"{memory:.0f} MB"


def measure_apply(path):
    """Reading the file and predicting its rows with all features, against opening it. The model knows the first few."""
    training, cells = path.with_name("training.csv"), []
    with path.open("rb") as lines:
        training.write_bytes(b"".join(islice(lines, 5001)))
    for model in ("logistic", "boosting"):
        run = running.execute(catalog.find("chosen")(model=model), open_source(training), Progress())
        trained = train(run, Progress())
        apply_to_file(trained, training, Progress())
        gc.freeze()
        opening = min(timed(open_source, path)[0] for _ in range(2))
        applying = min(timed(apply_to_file, trained, path, Progress())[0] for _ in range(2))
        cells.append((model, seconds(applying), seconds(opening), f"{applying / opening:.2f}"))
    return cells


def main(only):
    heading("Table", "FeatureLens", "pandas", "Ratio of times", "Memory taken")
    with tempfile.TemporaryDirectory() as name:
        for shape in (shape for shape in SHAPES if shape.startswith(("tall", "wide"))):
            if re.search(only, shape):
                with fresh_process() as process:
                    cells = process.submit(measure, written(shape, Path(name)), written("small", Path(name))).result()
                line(SHAPES[shape].title, *cells)
        for shape in ("tall", "tall mixed"):
            if re.search(only, f"apply {shape}"):
                print()
                heading(f"Model, applied to {SHAPES[shape].title}", "Applying", "Opening", "Ratio of times")
                for cells in measure_apply(written(shape, Path(name))):
                    line(*cells)
