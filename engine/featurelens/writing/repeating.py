"""What it takes to repeat a run elsewhere: a command, or a scikit-learn script."""

import re
from pprint import pformat

from featurelens.data.preparation import MAX_LEVELS, MIN_LEVEL_ROWS
from featurelens.methods.selector import Selector
from featurelens.models import MODELS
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
    words += [*flags(contents.format), *flags(run.source.roles)]
    for name, value in changed.items():
        words += ["--set", f"{name}={method.settings()[name].format(value)}"]
    if isinstance(method, Selector) and run.awaits_verification and run.nested is None:
        words.append("--no-verify")
    if run.picked is not None:
        words += ["--pick", str(run.picked)]
    return words


def command(run: Run) -> str:
    return pasteable(["featurelens", *arguments(run)])


def script(run: Run, data_file: str, columns: list[str]) -> str:
    """Python that trains the run's model on its chosen features, from a CSV file with these columns beside it."""
    data, method = run.data, run.resolved
    assert isinstance(method, Selector) and data.task is not None
    scoring, chosen = method.scoring(data), run.selection.selected
    estimator = MODELS[scoring.model].estimator(data.task, scoring.seed)
    parts = [estimator, *(part for part in estimator.get_params().values() if hasattr(part, "get_params"))]
    imports = {
        "from sklearn.compose import ColumnTransformer",
        "from sklearn.impute import SimpleImputer",
        "from sklearn.pipeline import make_pipeline",
        "from sklearn.preprocessing import OneHotEncoder, StandardScaler",
        *(f"from {re.sub(r'[.]_.*', '', type(part).__module__)} import {type(part).__name__}" for part in parts),
    } - {"from sklearn.preprocessing import StandardScaler"}
    return _SCRIPT.format(
        title=method.title,
        imports="\n".join(sorted(imports)),
        numbers=pformat(data.names([f for f in chosen if f not in data.levels]), compact=True),
        texts=pformat(data.names([f for f in chosen if f in data.levels]), compact=True),
        target=data.target,
        columns=pformat(columns, compact=True),
        data_file=data_file,
        as_text="[*CATEGORIES, TARGET]" if data.classes else "CATEGORIES",
        min_rows=MIN_LEVEL_ROWS,
        max_levels=MAX_LEVELS,
        estimator=" ".join(repr(estimator).split()),
    )


_SCRIPT = '''\
"""Trains a model on the features that FeatureLens chose. Method: {title}.

These rows chose the features, so a score on them, even a cross-validated one, is too good. Judge the model on new rows.
"""

from pathlib import Path

import pandas as pd
{imports}

NUMBERS = {numbers}
CATEGORIES = {texts}
TARGET = {target!r}
COLUMNS = {columns}

table = pd.read_csv(
    Path(__file__).with_name({data_file!r}),
    header=0,
    names=COLUMNS,
    dtype=dict.fromkeys({as_text}, object),
    keep_default_na=False,
    na_values=[""],
).dropna(subset=[TARGET])
table = table.replace(r"^'(?=\\s*[=+@-])", "", regex=True)  # the apostrophes that keep spreadsheets from running text

scale = make_pipeline(SimpleImputer(), StandardScaler())
encode = make_pipeline(
    OneHotEncoder(
        min_frequency={min_rows}, max_categories={max_levels}, handle_unknown="infrequent_if_exist", sparse_output=False
    ),
    StandardScaler(with_std=False),
)
prepare = ColumnTransformer([("numbers", scale, NUMBERS), ("categories", encode, CATEGORIES)])
estimator = {estimator}
model = make_pipeline(prepare, estimator)
model.fit(table[NUMBERS + CATEGORIES], table[TARGET])
print(f"Trained on {{len(table)}} rows and {{len(NUMBERS + CATEGORIES)}} features.")
'''
