"""What `auto` and `boruta` are measured against. Each takes a dataset, and needs LightGBM or BorutaPy."""

import numpy as np

from featurelens.base.threads import CORES
from featurelens.scoring.splits import split

SMALL_ROWS = 1000


def row_losses(data, rows, outputs):
    """Log-loss or squared error, for outputs × rows."""
    if not data.classes:
        return (outputs[0] - data.labels[rows]) ** 2
    logs = outputs - np.logaddexp.reduce(outputs, axis=0)
    return -logs[data.labels[rows], np.arange(len(rows))].clip(-36)


def _fit(data, rows, features, small):
    import lightgbm

    classes = len(data.classes)
    options = {
        "objective": "multiclass" if classes > 2 else "binary" if classes else "regression",
        "num_class": classes if classes > 2 else 1,
        "num_leaves": 12,
        "learning_rate": 0.08 if small else 0.1,
        "lambda_l2": 2,
        "min_data_in_leaf": min(20, max(3, data.n_rows // 20)),
        "num_threads": 1,
        "verbose": -1,
    }
    texts = [place for place, feature in enumerate(features) if feature in data.levels]
    table = lightgbm.Dataset(data.X[np.ix_(rows, features)], data.labels[rows], categorical_feature=texts)
    return lightgbm.train(options, table, 60 if small else 100)


def _outputs(model, data, rows, features):
    scores = model.predict(data.X[np.ix_(rows, features)], raw_score=True, num_threads=1).T
    if scores.ndim == 2:
        return scores
    return np.array([np.zeros_like(scores), scores]) if data.classes else scores[None]


def _eliminate(data, rows, small):
    """Ever fewer features, each time with their model. A fifth go at each step, or half while there are many."""
    features = np.arange(data.n_features)
    while len(features):
        model = _fit(data, rows, features, small)
        yield features, model
        size = len(features) // 2 if len(features) > 200 else min(round(0.8 * len(features)), len(features) - 1)
        features = np.sort(features[np.argsort(-model.feature_importance("gain"), kind="stable")[:size]])


def eliminate_by_gain(train, test):
    """The outputs for `test` of the size with the best 5-fold loss on `train`, and how many features its model uses."""
    small = train.n_rows + test.n_rows < SMALL_ROWS
    losses = [
        [row_losses(train, held, _outputs(model, train, held, f)).sum() for f, model in _eliminate(train, rows, small)]
        for rows, held in split(train, 5, 0)
    ]
    features, model = list(_eliminate(train, np.arange(train.n_rows), small))[np.sum(losses, axis=0).argmin()]
    return _outputs(model, test, np.arange(test.n_rows), features), np.count_nonzero(model.feature_importance())


def rfecv(data, step=1):
    from lightgbm import LGBMClassifier
    from sklearn.feature_selection import RFECV

    model = LGBMClassifier(n_jobs=1, verbose=-1)
    search = RFECV(model, step=step, cv=[*map(tuple, split(data, 5, 0))], scoring="neg_log_loss", n_jobs=CORES)
    return tuple(np.flatnonzero(search.fit(data.X, data.labels).support_))


def boruta_py(data):
    from boruta import BorutaPy
    from sklearn.ensemble import RandomForestClassifier

    search = BorutaPy(RandomForestClassifier(max_depth=5, n_jobs=CORES), n_estimators="auto", random_state=0)
    return tuple(np.flatnonzero(search.fit(np.ascontiguousarray(data.X), data.labels).support_))
