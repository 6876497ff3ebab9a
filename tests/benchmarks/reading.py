"""Opening a clean CSV file, against plain pandas.read_csv, at two sizes each way."""

import gc
import re
import tempfile
from pathlib import Path

import pandas as pd

from featurelens.data.reading import open_source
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


def main(only):
    heading("Table", "FeatureLens", "pandas", "Ratio of times", "Memory taken")
    with tempfile.TemporaryDirectory() as name:
        for shape in (shape for shape in SHAPES if shape.startswith(("tall", "wide"))):
            if re.search(only, shape):
                with fresh_process() as process:
                    cells = process.submit(measure, written(shape, Path(name)), written("small", Path(name))).result()
                line(SHAPES[shape].title, *cells)
