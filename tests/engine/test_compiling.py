"""Processes that compile side by side."""

import os
import subprocess
import sys

import pytest

from featurelens.base import compiling
from featurelens.numerics import rehearsals

# Its compilation lasts until its standard input is closed.
SLOW_KERNEL = """
import sys
from numba.core import event
from featurelens.base.compiling import WAITING, missing_from_cache
from featurelens.base.threads import kernel

@kernel
def double(value):
    return 2 * value

class Teller(event.Listener):
    def on_start(self, happening):
        print(happening.kind, flush=True)
        if happening.kind == "numba:compile":
            sys.stdin.read()

    def on_end(self, happening):
        pass

event.register(WAITING, Teller())
event.register("numba:compile", Teller())
print(missing_from_cache(double), double(21), missing_from_cache(double))
"""

REHEARSED = """
from featurelens.numerics import boosting_kernels, logistic_kernels, rehearsals

def signatures():
    members = [*vars(boosting_kernels).items(), *vars(logistic_kernels).items()]
    return {(name, each) for name, member in members for each in getattr(member, "signatures", ())}

for rehearse, last, _ in rehearsals.REHEARSALS.values():
    rehearse()
    assert last.signatures
before = signatures()

from featurelens.base.progress import Progress
from featurelens.data.reading import open_source
from featurelens.methods import catalog
from featurelens.runs import running

run = running.execute(catalog.find("forward")(k=2), open_source("sample:wine"), Progress())
running.verify(run, Progress())
print(signatures() - before)
"""


def python(*arguments, **options):
    return subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.PIPE, text=True, **options)


def test_a_process_waits_for_the_one_that_is_compiling_and_loads_its_work(tmp_path):
    script = tmp_path / "slow.py"
    script.write_text(SLOW_KERNEL, encoding="utf-8")
    options = {"stdin": subprocess.PIPE, "env": os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}}
    with python(script, **options) as first:
        assert "numba:compile\n" in iter(first.stdout.readline, "")
        with python(script, **options) as second:
            assert second.stdout.readline().strip() == compiling.WAITING
            assert first.communicate()[0] == "True 42 False\n"
            said = second.communicate()[0]
    assert said.endswith("True 42 False\n")
    assert "numba:compile" not in said


def test_a_process_that_works_for_another_ends_with_it():
    work = "lambda: (print('working', flush=True), time.sleep(60), print('left behind', flush=True))"
    with python("-c", "import sys; sys.stdin.read()", stdin=subprocess.PIPE) as parent:
        script = f"import time; from featurelens.base.compiling import work_for; work_for({parent.pid}, {work})"
        with python("-c", script) as worker:
            assert worker.stdout.readline() == "working\n"
            parent.communicate()
            assert worker.communicate()[0] == ""


def test_the_rehearsals_compile_what_a_verified_selection_needs():
    with python("-c", REHEARSED) as process:
        assert process.communicate()[0] == "set()\n"


@pytest.mark.parametrize(("cores", "missing", "expected"), [(2, True, 2), (2, False, 0), (1, True, 0)])
def test_rehearsals_start_only_when_they_can_help(monkeypatch, cores, missing, expected):
    started = []
    monkeypatch.setattr(rehearsals, "CORES", cores)
    monkeypatch.setattr(rehearsals, "missing_from_cache", lambda _: missing)
    monkeypatch.setattr(rehearsals, "start_process", lambda *arguments: started.append(arguments))
    rehearsals.start_rehearsals()
    assert len(started) == expected
