"""The time to a verified answer, beside that of the release whose checkout FEATURELENS_RELEASED names.

`--only defaults` times the jobs whose defaults have changed since. `--only threads` runs each job on 16 threads, and
gives its CPU time over that of its longest chain of tasks: how many cores it would keep busy.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.generated import separable, written
from tests.benchmarks.measuring import heading, line, seconds

PATIENCE = float(os.environ.get("PATIENCE", 12))  # seconds; the release's time then follows from the share done
RELEASED = os.environ.get("FEATURELENS_RELEASED")
SEPARABLE = "separable"

# Name, table, method, and the least ratio that is acceptable.
JOBS = [
    ("Forest impurity: 100,000 × 30", "tall / 10", "forest_impurity model=logistic", 4),
    ("Correlation: 1,000,000 × 30", "tall", "correlation", 3),
    ("Correlation: 4,000 × 60, 40 classes", "40 classes", "correlation", 3),
    ("Lasso: 640 × 60, 8 separable classes", SEPARABLE, "lasso", 4),
    ("Lasso: 20,000 × 40, mixed", "mixed", "lasso", 4),
    ("Compare: 100,000 × 30", "tall / 10", "compare as-released", 4),
    ("Compare: 4,000 × 60, 40 classes", "40 classes", "compare as-released", 4),
    ("Forward, search alone: 4,000 × 60, 40 classes", "40 classes", "forward unverified", 2),
]
DEFAULTS = [
    ("Forest impurity: 100,000 × 30", "tall / 10", "forest_impurity", 0),
    ("Compare: 100,000 × 30", "tall / 10", "compare", 0),
    ("Compare: 4,000 × 60, 40 classes", "40 classes", "compare", 0),
]


def measure(side, table, method, folder, patience=3600):
    path = separable(folder) if table == SEPARABLE else written(table, folder)
    script = Path(__file__).with_name("verifying_job.py")
    command = [sys.executable, "-P", script, side, path, written("small", folder), str(patience), *method.split()]
    cwd = RELEASED if side == "released" else None
    return json.loads(subprocess.run(command, cwd=cwd, stdout=subprocess.PIPE, check=True).stdout)


def memory(found):
    return f"{found['memory']:.0f} MB ({found['allowed']:.0f})"


def side_by_side(jobs, folder):
    """Whether any job missed its ratio."""
    heading("Job", "Released", "Now", "Ratio", "Target", "Estimate", "Memory (limit)", "Features: score", "Released's")
    missed = False
    for name, table, method, least in jobs:
        now, cells, old_answer = measure("ours", table, method, folder), ["", "", ""], ""
        if RELEASED and least:
            old = measure("released", table, method, folder, PATIENCE)
            ratio, rough, old_answer = old["seconds"] / now["seconds"], "" if old["answer"] else "~", old["answer"]
            cells = [rough + seconds(old["seconds"]), f"{rough}{ratio:.1f}×", f"{least}×"]
            if ratio < least:
                missed, cells[2] = True, f"{least}× (missed)"
        times = cells[0], seconds(now["seconds"]), *cells[1:], seconds(now["estimate"])
        line(name, *times, memory(now), now["answer"], old_answer or "")
    return missed


def on_many_threads(jobs, folder):
    heading("Job", "CPU time", "Longest chain", "Cores kept busy", "Memory (limit)", "Features: score")
    for name, table, method, _ in jobs:
        found = measure("spread", table, method, folder)
        busy = f"{found['cpu'] / found['chain']:.1f}"
        line(name, seconds(found["cpu"]), seconds(found["chain"]), busy, memory(found), found["answer"])


def main(only):
    """`only` is a pattern for the jobs' names, after `defaults` or `threads` if either is wanted."""
    kind, pattern = re.fullmatch(r"(defaults|threads)? ?(.*)", only).groups()
    jobs = [job for job in (DEFAULTS if kind == "defaults" else JOBS) if re.search(pattern, job[0])]
    with tempfile.TemporaryDirectory() as folder:
        return (on_many_threads if kind == "threads" else side_by_side)(jobs, Path(folder))
