"""About how many seconds it takes to carry a finished run further. It informs the user but decides nothing."""

from dataclasses import replace

from featurelens.methods.reductions.shared.maps import Embedding
from featurelens.methods.reductions.tsne import TSNE
from featurelens.methods.selector import Selector
from featurelens.runs import estimates
from featurelens.runs.running import Run


def resuming_seconds(run: Run) -> float:
    """Of the further iterations alone, since the neighbours are known."""
    method, result = run.resolved, run.result
    if not isinstance(method, TSNE) or not isinstance(result, Embedding):
        return 0.0
    done = int(result.history.iterations[-1]) if result.history else 0
    if not done or result.affinities is None:
        return method.estimate(run.data)
    each = replace(method, iterations=method.iterations + 1).estimate(run.data) - method.estimate(run.data)
    return each * (method.extended(result).iterations - done)


def resampling_seconds(run: Run, pairs: int) -> float:
    """Of rerunning a selector on so many more pairs of halves."""
    assert isinstance(run.resolved, Selector)
    return estimates.on_halves(run.resolved, run.data.labelled(), len(run.selected_names), pairs)
