"""One job of `verifying`, timed in a process of its own. It prints its findings as JSON.

    python verifying_job.py SIDE TABLE SMALL_TABLE PATIENCE METHOD [SETTING=VALUE ...]

SIDE is `released`, with that checkout as the working folder; `ours`; or `spread`, which is ours on 16 threads.
"""

import json
import re
import sys
import threading
import time
from functools import partial
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

THREADS = 16
RELEASED_METHODS = ("mutual_information", "mrmr", "forward", "lasso", "forest_impurity", "pca")
# The modules that a job needs, by their names in the release, and where they are now.
PLACES = {
    "comparison": "runs.comparison",
    "errors": "base.errors",
    "progress": "base.progress",
    "reading": "data.reading",
    "runs": "runs.running",
    "warming": "presenting.warming",
}


def imported(package, places):
    return SimpleNamespace(**{name: import_module(f"{package}.{places.get(name, name)}") for name in PLACES})


def released():
    sys.path.insert(0, str(Path.cwd()))
    return imported("engine", {})


def ours():
    import_module("featurelens.base.threads").take_over_process()
    return imported("featurelens", PLACES)


class Chains(threading.local):
    """A clock of CPU time on which the tasks of a `parallel_map` take as long as they would with a core each."""

    offset = 0.0  # from this thread's own CPU time

    def longest(self, work, *arguments):
        """The longest chain of tasks in the work, in seconds, and its value."""
        start = time.thread_time() + self.offset
        value = work(*arguments)
        return time.thread_time() + self.offset - start, value

    def map(self, parallel_map, function, items):
        start = time.thread_time() + self.offset
        done = parallel_map(partial(self.longest, function), items)
        chains = [chain for chain, _ in done]
        self.offset = start + max([*chains, sum(chains) / THREADS]) - time.thread_time()
        return [value for _, value in done]


def spread(chains):
    import joblib

    joblib.cpu_count = lambda: THREADS
    from featurelens.base import threads

    threads.parallel_map = partial(chains.map, threads.parallel_map)
    return ours()


def method_of(engine, words):
    if words[0] != "compare":
        return engine.comparison.parse_entry(" ".join(words))
    named = {"model": "logistic", "methods": RELEASED_METHODS} if words[1:] else {}
    return engine.comparison.Compare(**named)


def patiently(engine, work, patience):
    """The seconds and the work's value. Past `patience`, there is none, and the time follows from the share done."""
    progress = engine.progress.Progress()
    timer, start = threading.Timer(patience, progress.stop), time.perf_counter()
    timer.start()
    try:
        value = work(progress)
    except engine.errors.Stopped:
        return (time.perf_counter() - start) / max(progress.status.fraction, 1e-3), None
    finally:
        timer.cancel()
    return time.perf_counter() - start, value


def answer(engine, method, source, verify, patience):
    seconds, run = patiently(engine, lambda progress: engine.runs.execute(method, source, progress), patience)
    if run and verify and run.awaits_verification:
        more, run = patiently(engine, lambda progress: engine.runs.verify(run, progress), patience)
        seconds += more
    return seconds, run


def describe(run):
    if contenders := getattr(run.result, "contenders", None):
        return ", ".join(f"{contender.k}: {contender.honest.mean():.4f}" for contender in contenders)
    return f"{len(run.selected_names)}" + (f": {run.nested.honest.mean():.4f}" if run.nested else "")


def main(side, table, small_table, patience, *words):
    chains = Chains()
    engine = {"released": released, "ours": ours, "spread": lambda: spread(chains)}[side]()
    verify, method = "unverified" not in words, method_of(engine, [word for word in words if word != "unverified"])
    source = engine.reading.open_source(Path(table))
    engine.warming.warm(method, source.data, engine.progress.Progress())
    answer(engine, method_of(engine, ["forward", "k=2"]), engine.reading.open_source(Path(small_table)), True, 600)
    resolved = engine.runs.prepare(method, source.data)
    estimate = resolved.estimate(source.data) + (engine.runs.verifying_seconds(resolved, source.data) if verify else 0)
    start = time.process_time()
    chain, (seconds, run) = chains.longest(answer, engine, method, source, verify, float(patience))
    found = {"seconds": seconds, "cpu": time.process_time() - start, "chain": chain, "estimate": estimate}
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    allowed = 700 + 4 * source.data.X.nbytes / 1e6
    print(json.dumps(found | {"answer": run and describe(run), "memory": int(peak[1]) / 1000, "allowed": allowed}))


if __name__ == "__main__":
    main(*sys.argv[1:])
