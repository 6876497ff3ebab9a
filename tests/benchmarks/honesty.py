"""Simulated tables whose score on fresh rows is known: does the interval hold, and is noise called chance?

The interval must contain the fresh score in 90% of the runs of every size, metric and kind of fold. Noise may be called
better than chance in 5%, and its stability must average about 0.
"""

import os
import re
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.base.threads import take_over_process
from featurelens.methods import catalog
from featurelens.models.fold import Split
from featurelens.runs import nested
from featurelens.runs.intervals import beats_chance, interval
from featurelens.runs.running import prepare
from featurelens.runs.stability import STABLE, stability_index
from featurelens.scoring.metrics import METRICS, metrics_for
from featurelens.scoring.validation import CrossValidation
from tests.benchmarks.measuring import heading, line
from tests.data import dataset

SEEDS = int(os.environ.get("SEEDS", 3))
FRESH = 8000
SIZES = (30, 100, 400, 1500, 5000)
STRENGTHS = (0.0, 0.7, 2.0)


def table(rows, metric, kind, strength, random):
    """`rows` known rows and then fresh ones. Three features matter, unless the strength is 0."""
    total, features = rows + FRESH, random.choice([8, 150 if rows <= 100 else 20])
    X, noise, parts = random.normal(size=(total, features)), random.normal(size=total), {}
    if kind == "groups":  # subjects differ, both in their features and in their outcome
        subject = parts["groups"] = np.arange(total) // (3 if rows < 100 else 10)
        X = 0.7 * X + 0.7 * random.normal(size=X.shape)[subject]
        noise = 0.6 * noise + 0.8 * random.normal(size=total)[subject]
    if kind == "time":  # everything wanders, and comes back
        parts["times"] = np.arange(total, dtype=float)
        smooth = pd.DataFrame(np.c_[X, noise]).ewm(span=max(rows / 30, 2)).mean().to_numpy()
        smooth = smooth / smooth.std(axis=0)
        X, noise = smooth[:, :-1], smooth[:, -1]
    y = strength * (X[:, :3] @ [0.8, 0.5, 0.3]) + noise
    if metric in metrics_for("regression"):
        return dataset(X, y, regression=True, **parts)
    shares = [[0.5], [0.33, 0.67], [0.8 if rows <= 100 else 0.92]][random.integers(3)]
    return dataset(X, np.digitize(y, np.quantile(y, shares)), **parts)


def trial(rows, metric, kind, strength, seed):
    random = np.random.default_rng([rows, list(METRICS).index(metric), len(kind), int(10 * strength), seed])
    whole = table(rows, metric, kind, strength, random)
    data = whole.with_rows(np.arange(rows))
    method = prepare(catalog.find(random.choice(["forward", "correlation"]))(metric=metric), data)
    shown, scoring = method.run(data, Progress()), method.scoring(data)
    found = nested.verify(method, shown, data, scoring, Progress(), contending=True)
    fresh = Split(np.arange(rows), np.arange(rows, whole.n_rows))
    plain = replace(whole, groups=None, times=None)
    truth = CrossValidation(plain, scoring, Progress(), splits=[fresh]).subsets([shown.with_k(found.k).selected]).item()
    low, high = interval(scoring.measure, found.honest, data)
    better = found.k > 0 and beats_chance(scoring.measure, found.honest, found.no_features, data)
    stability = stability_index([half.with_k(found.k).selected for half in found.halves], method.free(data))
    return {
        "rows": rows,
        "metric": metric,
        "folds": kind,
        "noise": not strength,
        "covered": low <= truth <= high,
        "better": better,
        "stability": np.nan if stability is None else stability,
        "stable": better and (stability or 0) >= STABLE,
    }


def trials(only):
    found = []
    for case in product(SIZES, METRICS, ("rows", "groups", "time"), STRENGTHS, range(SEEDS)):
        if re.search(only, " ".join(map(str, case[:3]))):
            try:
                found.append(trial(*case))
            except InputError:  # too few rows of a class to verify, which the user is told
                continue
    return pd.DataFrame(found)


def main(only):
    take_over_process()
    runs, failures = trials(only), 0
    heading("Tables", "Runs", "Interval holds", "Noise beats chance", "Stability of noise", "Stable")
    parts = [(f"{by} {value}", part) for by in ("rows", "metric", "folds") for value, part in runs.groupby(by)]
    for name, part in [*parts, ("all", runs)]:
        noise = part[part.noise]
        covered, false = part.covered.mean(), noise.better.mean()
        line(name, len(part), f"{covered:.1%}", f"{false:.1%}", f"{noise.stability.mean():.2f}", noise.stable.sum())
        failures += covered < 0.9 or false > 0.05 or abs(noise.stability.mean()) > 0.1
    return int(failures > 0)
