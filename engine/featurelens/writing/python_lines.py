"""The lines of Python that repeat a run."""

from typing import Any

from featurelens.methods.reductions.shared.reduction import Reduction
from featurelens.methods.selector import Selector
from featurelens.runs.running import Run
from featurelens.scoring.selections import Ranking, SubsetPath
from featurelens.writing.repeating import roles_with_folds


def can_repeat(run: Run) -> bool:
    """A comparison has no estimator, and a stopped run ended where no setting says."""
    return run.complete and isinstance(run.resolved, Selector | Reduction)


def python_lines(run: Run) -> str:
    """They read the file with our own reader, since another would not give the same table of a file that is untidy."""
    method, source = run.resolved, run.source
    options = source.contents.format.changed() | roles_with_folds(source).changed()
    if isinstance(method, Reduction):
        name, kind, found = "reducer", "Reducer", "embedding_"
    else:
        name, kind, found = "selector", "Selector", "selected_"
        options = {"target": source.settled.target} | options | _cut(run)
    return (
        "import featurelens\n\n"
        f"{name} = featurelens.{kind}({_arguments(method.id(), method.changed())})\n"
        f"{name}.fit_file({_arguments(source.contents.location, options)})\n"
        f"print({name}.{found})\n"
    )


def _cut(run: Run) -> dict[str, int]:
    """Where the user or verification cut the result. The setting k would not do: it can change the search itself."""
    selection = run.selection
    if run.picked is None and not selection.provisional:
        return {}
    assert isinstance(selection, Ranking | SubsetPath)
    return {"pick": selection.k if isinstance(selection, Ranking) else selection.chosen}


def _arguments(first: str, named: dict[str, Any]) -> str:
    values = {name: list(value) if isinstance(value, tuple) else value for name, value in named.items()}
    return ", ".join([repr(first), *(f"{name}={value!r}" for name, value in values.items())])
