"""A Python script that gives a run's model, and predicts a file named on its command line.

scikit-learn trains the very same linear models. It would grow other trees and break ties otherwise, so the script for
any other model loads it from a file, as does the script for data that FeatureLens had to turn, decode or normalise.
"""

import re
import textwrap
from pprint import pformat
from typing import Any

import numpy as np

from featurelens.data.dataset import Dataset
from featurelens.data.preparation import MIN_LEVEL_ROWS, Preparation, model_levels
from featurelens.data.reading.values.missing import MISSING, MISSING_NUMBER, markers_by_column
from featurelens.models import LINEAR_MODELS, MODELS
from featurelens.models.boosting import Boosting, is_skewed
from featurelens.models.ridge import Ridge
from featurelens.runs.applying import TrainedModel
from featurelens.runs.running import Run
from featurelens.writing.model_file import HOLDS_ROWS


def suits_scikit_learn(run: Run) -> bool:
    data, format = run.data, run.source.contents.detected
    reshaped = format.transpose or format.tie or format.date_parts or format.dates or format.none_is_zero
    return not (reshaped or data.image_shape or data.transform) and run.scoring.model in LINEAR_MODELS


def training_script(run: Run, trained: TrainedModel, data_file: str, columns: list[str]) -> str:
    """It trains on a CSV file with these columns beside it."""
    schema, data = trained.schema, run.data.with_features(run.selection.selected).labelled()
    estimator, preparation = _estimator(run, data), Preparation.for_model(data)
    numbers = np.flatnonzero(~data.is_text)
    markers, own_markers = markers_by_column(schema.format.missing, set(run.source.contents.frame.columns))
    limits = dict(zip(data.names(numbers), map(tuple, preparation.bounds[numbers].tolist()), strict=True))
    constants = {
        "NUMBERS": data.names(numbers),
        "DATES": [name for name, type in zip(schema.features, schema.types, strict=True) if type == "date"],
        "GAPS": data.names(np.flatnonzero(preparation.marks_missing)),
        "CATEGORIES": data.names(np.flatnonzero(data.is_text)),
        "TARGET": data.target,
        "ID": schema.id,
        "COLUMNS": columns,
        "LIMITS": limits,
        "OFFSETS": dict(zip(data.classes, trained.offsets.tolist(), strict=False)),
        "MARKERS": {name: sorted(own) for name in data.features if (own := own_markers.get(name, markers).own)},
        "NO_VALUE": sorted(MISSING),
        "NO_NUMBER": sorted(MISSING_NUMBER - MISSING),
    }
    return _TRAINING.format(
        title=run.method.title,
        imports=_imports(estimator),
        data_file=data_file,
        unnamed=schema.unnamed,
        decimal="," if schema.detected.decimal == "comma" else ".",
        as_text="[*CATEGORIES, TARGET]" if data.classes else "CATEGORIES",
        min_rows=MIN_LEVEL_ROWS,
        max_levels=model_levels(data.n_rows),
        estimator=_in_one_line(estimator),
        predict=_CLASSES if data.classes else _AMOUNTS,
        **{name: pformat(value, compact=True, width=100, sort_dicts=False) for name, value in constants.items()},
    )


def loading_script(run: Run, trained: TrainedModel, model_file: str) -> str:
    """It loads the model from a file beside it."""
    data = run.data.with_features(run.selection.selected).labelled()
    remarks = [f"The nearest in scikit-learn is {_in_one_line(_estimator(run, data))}."]
    if trained.holds_rows:
        remarks.append(HOLDS_ROWS)
    return _LOADING.format(
        title=run.method.title,
        model=MODELS[trained.model].title,
        remarks=textwrap.fill(" ".join(remarks), 118, initial_indent="# ", subsequent_indent="# "),
        model_file=model_file,
    )


def _estimator(run: Run, data: Dataset) -> Any:
    assert data.task is not None
    model, seed = MODELS[run.scoring.model], run.scoring.seed
    if model is Boosting:
        return Boosting.estimator(data.task, seed, rows=data.n_rows, skewed=not data.classes and is_skewed(data.labels))
    if model is Ridge:
        return Ridge.estimator(data.task, seed, features=data.n_features)
    return model.estimator(data.task, seed)


def _imports(estimator: Any) -> str:
    parts = [estimator, *(part for part in estimator.get_params().values() if hasattr(part, "get_params"))]
    lines = {
        "from sklearn.compose import ColumnTransformer",
        "from sklearn.impute import MissingIndicator, SimpleImputer",
        "from sklearn.pipeline import make_pipeline",
        "from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler",
        *(f"from {re.sub(r'[.]_.*', '', type(part).__module__)} import {type(part).__name__}" for part in parts),
    }
    return "\n".join(sorted(lines))


def _in_one_line(estimator: Any) -> str:
    return " ".join(repr(estimator).split())


_LOADING = '''\
"""The model of the features that FeatureLens chose. Method: {title}. Model: {model}.

Run it with the name of a file, and it prints a prediction for each row. It needs FeatureLens to be installed.
"""

import sys
from pathlib import Path

import featurelens

# scikit-learn would not train this very model from the file's own values, so it is loaded as it was trained.
{remarks}
model = featurelens.load(Path(__file__).with_name({model_file!r}))

if __name__ == "__main__" and len(sys.argv) > 1:
    model.table(sys.argv[1]).to_csv(sys.stdout, index=False, lineterminator="\\n")
'''

_AMOUNTS = """\
    return pd.DataFrame({"prediction": model.predict(rows)})"""

_CLASSES = """\
    chances = pd.DataFrame(model.predict_proba(rows), columns=model.classes_)
    called = (chances * np.exp([OFFSETS[name] for name in model.classes_])).idxmax(axis=1)
    return pd.concat([called.rename("prediction"), chances.add_prefix("p_")], axis=1)"""

_TRAINING = '''\
"""Trains a model on the features that FeatureLens chose. Method: {title}.

Run it with the name of a CSV file, and it prints a prediction for each row.
These rows chose the features, so a score on them, even a cross-validated one, is too good. Judge the model on new rows.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from numpy import inf, nan  # LIMITS may hold them
{imports}

NUMBERS = {NUMBERS}
DATES = {DATES}  # those of the numbers that count days
GAPS = {GAPS}  # those of the numbers whose being missing counts
CATEGORIES = {CATEGORIES}
TARGET = {TARGET}
ID = {ID}
COLUMNS = {COLUMNS}
# Each number's low, high and reach. A value further than the reach outside that range is wild.
LIMITS = {LIMITS}
# Added to each class's log-probability before the highest is called, which sets the threshold that suits the metric.
OFFSETS = {OFFSETS}
# What stands for a missing value: in certain columns, in any, and among numbers.
MARKERS = {MARKERS}
NO_VALUE = {NO_VALUE}
NO_NUMBER = {NO_NUMBER}
DECIMAL = {decimal!r}
UNNAMED = {unnamed}  # how many columns the data has, if it has no header


def days(cells):
    return (pd.to_datetime(cells, format="ISO8601", utc=True) - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)


def tamed(numbers):
    """With each wild value at the nearer end of the others' range."""
    low, high, reach = np.array([LIMITS[name] for name in NUMBERS]).T
    values = numbers.to_numpy(float)
    return np.where((values < low - reach) | (values > high + reach), values.clip(low, high), values)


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
    table[name] = days(table[name])

scale = make_pipeline(FunctionTransformer(tamed), SimpleImputer(), StandardScaler())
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


def read_cells(path):
    """As text, under the training table's names."""
    with open(path, encoding="utf-8-sig") as file:
        separator = max(",;\\t|", key=file.readline().count)
    cells = pd.read_csv(path, sep=separator, header=None if UNNAMED else 0, dtype=str, keep_default_na=False)
    if UNNAMED:
        names = [f"column_{{position + 1}}" for position in range(UNNAMED)]
        cells.columns = names if cells.shape[1] == UNNAMED else [name for name in names if name != TARGET]
    cells.columns = respelled(cells.columns.to_series().str.strip(), COLUMNS)
    if absent := [name for name in NUMBERS + CATEGORIES if name not in cells]:
        sys.exit(f"{{path}} lacks the columns {{absent}}.")
    return cells


def respelled(words, known):
    """With each word as it is among the known ones, if it differs only in letter case."""
    spellings = {{word.casefold(): word for word in known}}
    return words.where(words.isin(known), words.str.casefold().map(spellings).fillna(words))


def values(cells):
    """The features of new rows. A cell that is no plain number, or no date such as 2024-01-31, is an error."""
    rows = {{}}
    for name in NUMBERS + CATEGORIES:
        column = cells[name].str.strip()
        column = column.mask(column.isin(NO_VALUE + MARKERS.get(name, [])))
        if name in CATEGORIES:
            rows[name] = respelled(column, table[name].dropna().unique()).astype(object)
            continue
        column = column.mask(column.isin(NO_NUMBER))
        if name in DATES:
            rows[name] = days(column)
        else:
            figures = column.str.lower().replace({{"true": "1", "false": "0"}}).str.replace(DECIMAL, ".")
            markers = pd.to_numeric(pd.Series(MARKERS.get(name, [])), errors="coerce")
            rows[name] = pd.to_numeric(figures).mask(lambda numbers: numbers.isin(markers))
    return pd.DataFrame(rows)


def predict(rows):
{predict}


if __name__ == "__main__" and len(sys.argv) > 1:
    cells = read_cells(sys.argv[1])
    predictions = predict(values(cells))
    predictions.insert(0, "id", cells[ID] if ID in cells else cells.index + 1)
    predictions.to_csv(sys.stdout, index=False, lineterminator="\\n")
else:
    print(f"Trained on {{len(table)}} rows and {{len(NUMBERS + CATEGORIES)}} features.")
'''
