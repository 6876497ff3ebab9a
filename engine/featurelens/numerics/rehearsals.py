"""Compiles the models that nearly every selection needs, in processes of their own, by fitting a few made-up rows.

They import nothing above this layer, so they are at work while the program is still loading.
"""

import gc
import os
import sys
from contextlib import suppress

import numpy as np

from featurelens.base.compiling import missing_from_cache, spare_unrolling, start_process, work_for
from featurelens.base.threads import CORES
from featurelens.numerics import boosting_kernels, logistic_kernels
from featurelens.numerics.boosting import add_trees, boost
from featurelens.numerics.boosting_kernels import SQUARED, Recipe, Table

ROWS = 20


def rehearse_logistic() -> None:
    from featurelens.numerics.logistic import Problem  # or the parent would import SciPy before it starts this

    table = np.vstack([np.ones(ROWS + 1), np.arange(ROWS + 1) % 3])
    problem = Problem(table, np.arange(ROWS) % 2.0, 2, lambda: None)
    used, weights = np.arange(1), np.zeros((1, 1))
    problem.solve(used, weights)
    list(problem.candidates(used, problem.parent(used, weights, 1), np.array([1]), np.array([1])))


def rehearse_descent() -> None:
    """For the parent: the logistic rehearsal is the longest, and needs this kernel last, so it can find it cached."""
    memory = logistic_kernels.new_memory.py_func(1, 1.0)
    logistic_kernels.advance(np.zeros(1), 0.0, np.zeros(1), np.ones((1, 1, 1)), memory, 1, ROWS)


def rehearse_boosting() -> None:
    codes = np.ones((ROWS, 2), np.uint16)
    table = Table(codes, starts=np.array([0, 2, 4]), text=np.zeros(2, bool), keys=np.arange(2))
    recipe = Recipe(
        rounds=1, leaves=2, rate=1.0, l2=1.0, least_hessian=1.0, caution=1.0, patience=1, cuts=1, column_share=1.0
    )
    trees, _ = boost(table, np.arange(ROWS), SQUARED, np.zeros(1), recipe, lambda: None)
    add_trees(trees, codes, np.zeros((1, ROWS)), lambda: None)


# The last kernel that each compiles, and how far it gives way where cores are few. The longest gives way to nothing.
REHEARSALS = {
    "logistic": (rehearse_logistic, logistic_kernels.predict_candidates, 0),
    "boosting": (rehearse_boosting, boosting_kernels.descend, 19),
}


def never_verified() -> bool:
    """Whether the cache lacks the boosted trees, which verification fits as its reference."""
    return missing_from_cache(boosting_kernels.descend)


def start_rehearsals() -> None:
    """For a process that is ours. It starts none once the kernels are cached, or where there is no cache to share."""
    for name, (_, last, _) in REHEARSALS.items():
        with suppress(OSError):  # this process then compiles the kernels itself
            if CORES > 1 and missing_from_cache(last):
                start_process(__name__, name)


def _main(parent: str, name: str) -> None:
    rehearse, _, niceness = REHEARSALS[name]
    if sys.platform != "win32":
        os.nice(niceness)
    spare_unrolling()
    gc.disable()  # collecting takes a tenth of the compiler's time, and frees little
    work_for(int(parent), rehearse)


if __name__ == "__main__":
    _main(*sys.argv[1:])
