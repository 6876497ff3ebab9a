"""Tables of several shapes, in which a few correlated, skewed features drive the target."""

import numpy as np
import pandas as pd

# Rows, features, classes (0 for a numeric target), and whether it has text and gaps.
SHAPES = {
    "small": (300, 20, 2, False),
    "tall": (1_000_000, 30, 2, False),
    "wide": (100, 20_000, 2, False),
    "40 classes": (4000, 60, 40, False),
    "mixed": (20_000, 40, 3, True),
    "numeric target": (5000, 80, 0, True),
    "tall / 10": (100_000, 30, 2, False),
    "wide / 10": (100, 2000, 2, False),
}


def frame(shape):
    rows, features, classes, mixed = SHAPES[shape]
    random = np.random.default_rng(1)
    X = random.normal(size=(features, rows)).T
    X[:, 1:8] += 0.6 * X[:, :7]
    scores = X[:, :8] @ random.normal(size=(8, max(classes, 1))) + random.gumbel(size=(rows, max(classes, 1)))
    X[:, ::5] = np.exp(X[:, ::5] / 2)
    table = pd.DataFrame(X.round(4, out=X), copy=False).add_prefix("x")
    for position, name in enumerate(table.columns if mixed else ()):
        if position % 4 == 2:
            table[name] = pd.qcut(table[name], 3 + position % 11, labels=False).map("level {}".format)
        table[name] = table[name].mask(random.random(rows) < 0.05 * (position % 3))
    target = pd.Series(scores.argmax(axis=1)).map("class {}".format) if classes else pd.Series(scores[:, 0].round(4))
    return pd.concat([table, target.rename("target")], axis=1)


def written(shape, folder):
    path = folder / f"{shape.replace(' ', '').replace('/', '-')}.csv"
    if not path.exists():
        import pyarrow.csv

        pyarrow.csv.write_csv(pyarrow.Table.from_pandas(frame(shape)), path)
    return path
