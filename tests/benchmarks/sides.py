"""What each of the two processes of a race does. Only our side imports the engine."""

from tests.benchmarks.measuring import timed


def ours(method, data):
    """Returns only what the check needs, since a whole history is slow to pass between processes."""
    from dataclasses import replace

    from featurelens.base.progress import Progress
    from featurelens.base.threads import take_over_process
    from featurelens.methods.reductions.shared.maps import Embedding
    from featurelens.runs.running import prepare

    take_over_process()
    seconds, result = timed(lambda: prepare(method, data).run(data, Progress()))
    return seconds, replace(result, history=None, state={}) if isinstance(result, Embedding) else result


def theirs(peer, X, y, jobs, trial):
    return timed(peer, X, y, jobs, trial)


def dismiss_workers():
    """joblib's workers would otherwise keep the peer's process from ending for minutes."""
    from joblib.externals.loky import get_reusable_executor

    get_reusable_executor().shutdown(kill_workers=True)
