"""The command that repeats a run."""

from dataclasses import replace

from featurelens.data.source import Roles, Source
from featurelens.methods.selector import Selector
from featurelens.runs.comparison import SHARED, Compare
from featurelens.runs.running import Run
from featurelens.writing.shells import flags, pasteable


def arguments(run: Run) -> list[str]:
    """What to give `featurelens` for the same result, with the settings that were left to the data spelled out."""
    method, contents = run.resolved, run.source.contents
    changed = method.changed()
    if isinstance(method, Compare):
        words = ["compare", contents.location, *method.methods]
        changed = {name: value for name, value in changed.items() if name in SHARED}
    else:
        words = ["run", method.id(), contents.location]
    words += [*flags(contents.format), *flags(roles_with_folds(run.source))]
    for name, value in changed.items():
        words += ["--set", f"{name}={method.settings()[name].format(value)}"]
    if isinstance(method, Selector) and run.awaits_verification and run.nested is None:
        words.append("--no-verify")
    if run.picked is not None:
        words += ["--pick", str(run.picked)]
    return words


def roles_with_folds(source: Source) -> Roles:
    """The user's roles, with the groups and times that were found unasked."""
    roles, settled = source.roles, source.settled
    if settled.group:
        roles = replace(roles, group=settled.group, trim=settled.trim)
    return replace(roles, time=settled.time) if settled.time else roles


def command(run: Run) -> str:
    return pasteable(["featurelens", *arguments(run)])
