"""A scikit-learn script that trains a run's model on its chosen features."""

import re
from pprint import pformat
from typing import Any

import numpy as np

from featurelens.data.dataset import Dataset
from featurelens.data.preparation import MIN_LEVEL_ROWS, Preparation, model_levels
from featurelens.methods.selector import Selector
from featurelens.models import MODELS
from featurelens.models.base import Model
from featurelens.models.boosting import Boosting
from featurelens.models.ridge import Ridge
from featurelens.runs.running import Run


def script(run: Run, data_file: str, columns: list[str]) -> str:
    """Python that trains the run's model on its chosen features, from a CSV file with these columns beside it."""
    data, method = run.data, run.resolved
    assert isinstance(method, Selector)
    scoring, chosen = method.scoring(data), run.selection.selected
    model = MODELS[run.selection.model or scoring.model]
    estimator = _estimator(model, data, len(chosen), scoring.seed)
    preparation = Preparation.for_model(data.labelled().with_features(chosen))
    dates = {column.name for column in run.source.columns if column.type == "date"}
    numbers = data.names([f for f in chosen if f not in data.levels])
    parts = [estimator, *(part for part in estimator.get_params().values() if hasattr(part, "get_params"))]
    imports = {
        "from sklearn.compose import ColumnTransformer",
        "from sklearn.impute import MissingIndicator, SimpleImputer",
        "from sklearn.pipeline import make_pipeline",
        "from sklearn.preprocessing import OneHotEncoder, StandardScaler",
        *(f"from {re.sub(r'[.]_.*', '', type(part).__module__)} import {type(part).__name__}" for part in parts),
    } - {"from sklearn.preprocessing import StandardScaler"}
    return _SCRIPT.format(
        title=method.title,
        imports="\n".join(sorted(imports)),
        numbers=pformat(numbers, compact=True),
        dates=pformat([name for name in numbers if name in dates], compact=True),
        scale=_AS_THEY_ARE if model is Boosting else _IMPUTED_AND_SCALED,
        texts=pformat(data.names([f for f in chosen if f in data.levels]), compact=True),
        target=data.target,
        columns=pformat(columns, compact=True),
        data_file=data_file,
        as_text="[*CATEGORIES, TARGET]" if data.classes else "CATEGORIES",
        min_rows=MIN_LEVEL_ROWS,
        max_levels=model_levels(data.n_labelled),
        gaps=pformat(data.names(np.array(chosen)[preparation.marks_missing]), compact=True),
        estimator=" ".join(repr(estimator).split()),
    )


def _estimator(model: type[Model], data: Dataset, features: int, seed: int) -> Any:
    assert data.task is not None
    if model is Boosting:
        return Boosting.estimator(data.task, seed, rows=data.n_labelled)
    if model is Ridge:
        return Ridge.estimator(data.task, seed, features=features)
    return model.estimator(data.task, seed)


_IMPUTED_AND_SCALED = "make_pipeline(SimpleImputer(), StandardScaler())"
_AS_THEY_ARE = '"passthrough"  # scikit-learn boosts other trees than FeatureLens, with about the same skill'
_SCRIPT = '''\
"""Trains a model on the features that FeatureLens chose. Method: {title}.

These rows chose the features, so a score on them, even a cross-validated one, is too good. Judge the model on new rows.
"""

from pathlib import Path

import pandas as pd
{imports}

NUMBERS = {numbers}
DATES = {dates}  # those of the numbers that count days
GAPS = {gaps}  # those of the numbers whose being missing counts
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
for name in DATES:
    dates = pd.to_datetime(table[name], format="ISO8601", utc=True)
    table[name] = (dates - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)

scale = {scale}
encode = make_pipeline(
    OneHotEncoder(
        min_frequency={min_rows}, max_categories={max_levels}, handle_unknown="infrequent_if_exist", sparse_output=False
    ),
    StandardScaler(with_std=False),
)
mark = make_pipeline(MissingIndicator(), StandardScaler(with_std=False))
prepare = ColumnTransformer([("numbers", scale, NUMBERS), ("gaps", mark, GAPS), ("categories", encode, CATEGORIES)])
estimator = {estimator}
model = make_pipeline(prepare, estimator)
model.fit(table[NUMBERS + CATEGORIES], table[TARGET])
print(f"Trained on {{len(table)}} rows and {{len(NUMBERS + CATEGORIES)}} features.")
'''
