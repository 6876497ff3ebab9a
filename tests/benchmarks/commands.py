"""The command line from start to end, as a script waits for it, and each export by itself."""

import os
import re
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from featurelens.base.progress import Progress
from featurelens.data.reading import open_source
from featurelens.methods import catalog
from featurelens.presenting.lookup import present
from featurelens.runs import running
from featurelens.writing import exports, project
from featurelens.writing.figure_size import FIGURE_FORMATS
from tests.benchmarks.generated import SHAPES, written
from tests.benchmarks.measuring import heading, line, seconds, timed

MAIN = Path(__file__).parents[2] / "main.py"
COMMAND_SHAPES = ("small", "tall / 10", "wide / 10", "mixed")
EXPORT_SHAPES = ("tall / 10", "tall", "wide / 10", "wide")


def command(*words, env=None):
    arguments = [sys.executable, MAIN, *words]
    silent = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    time, done = timed(partial(subprocess.run, arguments, env=env, **silent))
    return {0: seconds(time), 2: "refused"}[done.returncode]


def export_times(path, out):
    """The slowest of a ranking, a projection and an autoencoder's map, for each export that any of them has."""
    source, slowest = open_source(path), {}
    for id, settings in (("correlation", {"k": 10}), ("pca", {}), ("autoencoder", {"iterations": 3})):
        run = running.execute(catalog.find(id)(**settings), source, Progress())
        run = running.verify(run, Progress()) if id == "correlation" else run
        writes = [(export.title, export.name, export.write) for export in exports.exports(run)]
        writes.append(("Project", "project", partial(project.save, project.Project(source, [run]))))
        for chart in present(run).charts():
            for form in FIGURE_FORMATS:
                write = partial(exports.save_figure, chart, form, None, source.contents)
                writes.append((f"A figure ({form.upper()})", f"figure.{form}", write))
        for title, name, write in writes:
            slowest[title] = max(slowest.get(title, 0), timed(write, out / name, Progress())[0])
    return slowest


def main(only):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if re.search(only, "--help"):
            print(f"`--help`: {command('--help')}\n")
        for id in ("forward", "auto"):
            if re.search(only, title := f"first ever: {id}"):
                env = os.environ | {"NUMBA_CACHE_DIR": str(folder / f"kernels-{id}")}
                first, later = (command("run", id, "sample:wine", env=env) for _ in range(2))
                print(f"{title}, verified on a sample: {first}; later {later}\n")
        heading("Command", *(SHAPES[shape].title for shape in COMMAND_SHAPES))
        for title in ("inspect", *(f"run {id} --no-verify" for id in catalog.methods()), "run mrmr"):
            if re.search(only, title):
                command(*title.split(), written("small", folder))  # which compiles what it needs
                line(f"`{title}`", *(command(*title.split(), written(shape, folder)) for shape in COMMAND_SHAPES))
        if re.search(only, "exports"):
            print()
            heading("Export", *(SHAPES[shape].title for shape in EXPORT_SHAPES))
            export_times(written("small", folder), folder)
            found = [export_times(written(shape, folder), folder) for shape in EXPORT_SHAPES]
            for title in found[0]:
                line(title, *(seconds(times[title]) for times in found))
