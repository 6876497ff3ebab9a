"""Tables of several shapes, in which a few correlated, skewed features drive the target."""

from typing import NamedTuple

import numpy as np
import pandas as pd


class Shape(NamedTuple):
    """`classes` is 0 for a numeric target. A `mixed` table has text and gaps. Numbers have so many decimal `places`."""

    rows: int
    features: int
    classes: int = 2
    mixed: bool = False
    places: int = 4

    @property
    def title(self):
        classes = {2: "", 0: "numeric target"}.get(self.classes, f"{self.classes} classes")
        places = {4: "", 0: "whole numbers"}.get(self.places, "full precision")
        return ", ".join(filter(None, [f"{self.rows:,} × {self.features:,}", classes, "mixed" * self.mixed, places]))


SHAPES = {
    "small": Shape(300, 20),
    "tall / 10": Shape(100_000, 30),
    "tall": Shape(1_000_000, 30),
    "tall precise": Shape(1_000_000, 30, places=17),
    "tall mixed": Shape(1_000_000, 30, mixed=True),
    "wide / 10": Shape(100, 2000),
    "wide": Shape(100, 20_000),
    "wide precise": Shape(100, 20_000, places=17),
    "wide whole": Shape(100, 20_000, places=0),
    "40 classes": Shape(4000, 60, 40),
    "mixed": Shape(20_000, 40, 3, mixed=True),
    "numeric target": Shape(5000, 80, 0, mixed=True),
}


def frame(shape):
    rows, features, classes, mixed, places = SHAPES[shape]
    random = np.random.default_rng(1)
    X = random.normal(size=(features, rows)).T
    X[:, 1:8] += 0.6 * X[:, :7]
    scores = X[:, :8] @ random.normal(size=(8, max(classes, 1))) + random.gumbel(size=(rows, max(classes, 1)))
    X[:, ::5] = np.exp(X[:, ::5] / 2)
    table = pd.DataFrame(X.round(places, out=X) + 0.0, copy=False).add_prefix("x")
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


def separable(folder):
    """640 × 60, with 8 classes that the features part all but perfectly. Such a lasso path is long and slow."""
    random = np.random.default_rng(1)
    y = np.arange(640) % 8
    X = random.normal(size=(8, 60))[y] + random.normal(size=(640, 12)) @ random.normal(size=(12, 60))
    table = pd.DataFrame((X + 1.3 * random.normal(size=X.shape)).round(2)).add_prefix("x")
    table.assign(target=[f"class {label}" for label in y]).to_csv(path := folder / "separable.csv", index=False)
    return path
