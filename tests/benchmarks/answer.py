"""How good the answers of `auto` and `boruta` are, and how quick, beside their peers.

Skill is 1 − loss ÷ the loss with no features, on 35% of the rows, after training on the rest or on 5,000 of them.
"""

import os
import re
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from featurelens.base.progress import Progress
from featurelens.base.threads import take_over_process
from featurelens.data.contents import Format
from featurelens.data.reading import open_source
from featurelens.data.source import Roles
from featurelens.methods.automatic.auto import Auto
from featurelens.methods.embedded.boruta import Boruta
from featurelens.models import MODELS
from featurelens.models.fold import Fold, Split
from featurelens.presenting.verdicts.on_selection import honest_score
from tests.benchmarks import answer_peers as peers
from tests.benchmarks.measuring import heading, line, seconds, timed
from tests.data import run
from tests.tables import saved, verified

FOLDER = Path(os.environ["FEATURELENS_DATA"])
TABLES = {
    "madelon": ("madelon.csv.gz", {}, {}),
    "ames": ("ames_train.csv", {}, {}),
    "adult": ("adult-train.csv", {}, {}),
    "bank": ("bank-additional.csv", {}, {}),
    "Cell2Cell": ("Cell2Cell_data.csv", {}, {}),
    "segmentation": ("segmentation.csv", {}, {}),
    "satellite": ("satellite.csv", {}, {}),
    "wine quality": ("winequality-white.csv", {}, {"task": "regression"}),
    "titanic": ("titanic.csv", {}, {"target": "Survived"}),
    "sonar": ("sonar.csv", {}, {}),
    "prostate": ("prostate_ge.csv.gz", {}, {}),
    "colon": ("colon.csv.gz", {}, {}),
    "leukemia": ("leukemia.csv.gz", {}, {}),
    "golub": ("golub_train.csv.gz", {"transpose": True, "labels": str(FOLDER / "golub_labels.csv")}, {}),
    "cerebellum": (
        "cerebellum_counts.csv.gz",
        {"transpose": True, "labels": str(FOLDER / "cerebellum_samples.csv")},
        {"target": "infection"},
    ),
}
# Madelon's 5 informative features and their 15 combinations, from 0: the only ones that correlate with another.
MADELON = {28, 48, 64, 105, 128, 153, 241, 281, 318, 336, 338, 378, 433, 442, 451, 453, 455, 472, 475, 493}
TRAINING_ROWS = 5000
SEEDS = 20


@cache
def table(name):
    file, reading, roles = TABLES[name]
    return open_source(FOLDER / file, Format(**reading), Roles(**roles)).data.labelled()


def splits(data):
    for seed in range(4 if data.n_rows < peers.SMALL_ROWS else 1):
        strata = data.labels if data.classes else None
        train, test = train_test_split(np.arange(data.n_rows), test_size=0.35, stratify=strata, random_state=seed)
        yield Split(np.sort(train[:TRAINING_ROWS]), np.sort(test))


def best_few(data, rows):
    path, fold = run(Auto(), data.with_rows(rows.train)), Fold(data, rows)
    predictor = MODELS[path.model](fold, 0, Progress()).fit(path.selected) if path.selected else fold.baseline()
    return predictor.apply(data.X, rows.test, Progress()), len(path.selected)


def eliminated(data, rows):
    return peers.eliminate_by_gain(data.with_rows(rows.train), data.with_rows(rows.test))


def measured(method, data):
    """Skill, features and seconds: the means over the splits."""
    found = []
    for rows in splits(data):
        time, (outputs, size) = timed(method, data, rows)
        nothing = Fold(data, rows).baseline().apply(data.X, rows.test, Progress())
        loss, most = (peers.row_losses(data, rows.test, each).mean() for each in (outputs, nothing))
        found.append((1 - loss / most, size, time))
    return np.mean(found, axis=0)


def answers(wanted):
    """The number of targets that are missed."""
    heading("Data", "Skill", "Features", "Time", "Peer's skill", "Features", "Time")

    def show(name, sides):
        line(name, *(cell for skill, size, time in sides for cell in (f"{skill:.3f}", f"{size:.1f}", seconds(time))))

    found = []
    for name in filter(wanted, TABLES):
        found.append([measured(method, table(name)) for method in (best_few, eliminated)])
        show(name, found[-1])
    if not found:
        return 0
    ours, theirs = np.transpose(found, (1, 2, 0))
    show("Mean", np.mean(found, axis=0))
    show("Median", np.median(found, axis=0))
    behind = theirs[0] - ours[0]
    return sum(map(int, [behind.mean() > 0.01, behind.max() > 0.05, ours[1].mean() > 0.6 * theirs[1].mean()]))


def races(wanted):
    heading("Race", "FeatureLens", "Peer", "Ratio", "Needed", "Our features", "The peer's")
    entrants = {
        "race auto: adult": (Auto(), lambda: table("adult").with_rows(np.arange(5000)), peers.rfecv, 2),
        "race auto: bank": (Auto(), lambda: table("bank"), peers.rfecv, 2),
        "long race auto: Madelon": (Auto(), lambda: table("madelon"), lambda data: peers.rfecv(data, 0.05), 10),
        "long race boruta: Madelon": (Boruta(), lambda: table("madelon"), peers.boruta_py, 10),
    }
    missed = 0
    for name in filter(wanted, entrants):
        method, load, peer, needed = entrants[name]
        data = load()
        time, result = min((timed(run, method, data) for _ in range(2)), key=lambda pair: pair[0])
        peer_time, chosen = timed(peer, data)
        sizes = [relevant(each) if "Madelon" in name else len(each) for each in (result.selected, chosen)]
        line(name, seconds(time), seconds(peer_time), f"{peer_time / time:.1f}×", f"{needed}×", *sizes)
        missed += peer_time < needed * time
    return missed


def relevant(features):
    return f"{len(MADELON & set(features))} relevant, {len(set(features) - MADELON)} false"


def boruta_on_madelon():
    chosen = set(run(Boruta(), table("madelon")).selected)
    print(f"Boruta on Madelon: {relevant(chosen)}.")
    return int(len(chosen & MADELON) < 19 or len(chosen - MADELON) > 1)


def noise(wanted):
    heading(f"Noise, {SEEDS} seeds", "auto's accuracy", "Called better than chance", "Any kept", "Boruta confirms any")
    missed = 0
    for shape in ((60, 2000), (2000, 50)):
        if not wanted(name := f"noise {shape[0]:,} × {shape[1]:,}"):
            continue
        found = [on_noise(shape, seed) for seed in range(SEEDS)]
        accuracy, called, kept, confirmed = np.sum(found, axis=0)
        line(name, f"{accuracy / SEEDS:.1%}", int(called), int(kept), int(confirmed))
        missed += abs(accuracy / SEEDS - 0.5) > 0.05 or called > 2 or confirmed > 2
    return missed


def on_noise(shape, seed):
    frame = pd.DataFrame(np.random.default_rng(seed).normal(size=shape)).add_prefix("f")
    with TemporaryDirectory() as folder:
        file = saved(frame.assign(target=np.tile(["a", "b"], shape[0] // 2)), Path(folder))
        source = open_source(file, roles=Roles(target="target"))
    found = verified(Auto(), source)
    score = honest_score(found)
    return (
        score.scores.mean(),
        score.beats_chance,
        bool(found.selected_names),
        bool(run(Boruta(), source.data).selected),
    )


def main(only):
    take_over_process()
    wanted = re.compile(only).search
    for name in ("titanic", "sonar", "ames"):  # compiling is no part of any time
        run(Auto(), table(name))
    missed = 0
    for part in (answers, races, noise):
        missed += part(wanted)
        print()
    if wanted("Boruta's result"):
        missed += boruta_on_madelon()
    return int(missed > 0)
