"""FeatureLens against the fastest peer, on the same data, folds and cores, each in a process of its own."""

import os
import re
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from featurelens.base.progress import Progress
from featurelens.base.threads import CORES
from featurelens.base.words import count
from featurelens.data.preparation import Preparation
from featurelens.data.reading import open_source
from featurelens.data.source import Roles
from featurelens.methods import catalog
from featurelens.models.tree import LEAVES
from featurelens.runs.running import prepare
from featurelens.scoring.splits import split
from featurelens.scoring.validation import CrossValidation
from tests.benchmarks import peers, sides
from tests.benchmarks.measuring import fresh_process, heading, line, peak_megabytes, seconds
from tests.data import dataset

ROUNDS = 3
LONG = 5  # seconds; a peer that takes longer runs once
ESTIMATORS = {
    "logistic": make_pipeline(StandardScaler(), LogisticRegression()),
    "linear": LinearRegression(),
    "lda": LinearDiscriminantAnalysis(solver="lsqr"),
    "knn": make_pipeline(StandardScaler(), KNeighborsClassifier()),
    "tree": DecisionTreeClassifier(random_state=0, **LEAVES),
    "svm": make_pipeline(StandardScaler(), SVC()),
}


@dataclass
class Race:
    """`check(our result, their answer)` gives whether they agree, and how closely in words."""

    method: object
    data: object
    peers: dict
    check: object


@cache
def table(name, task=None):
    return open_source(os.path.join(os.environ["FEATURELENS_DATA"], name), roles=Roles(task=task)).data


@cache
def digits(rows):
    pixels = np.load(os.path.join(os.environ["FEATURELENS_DATA"], "mnist.npz"))["X"][:rows]
    return dataset(PCA(50, svd_solver="covariance_eigh").fit_transform(pixels.astype(float)))


def search(id, name, model, k, metric="log_loss", folds=5):
    data = table(name, "regression" if model == "linear" else None)
    method = prepare(catalog.find(id)(model=model, metric=metric, k=k, folds=folds), data)
    scoring = "neg_log_loss" if metric == "log_loss" else metric
    job = {"estimator": ESTIMATORS[model], "scoring": scoring, "folds": [*map(tuple, split(data, folds, 0))], "k": k}
    rivals = {"mlxtend": partial(peers.mlxtend_exhaustive, **job)}
    if id != "exhaustive":
        ways = {"scikit-learn": peers.scikit_learn_search, "mlxtend": peers.mlxtend_search}
        rivals = {peer: partial(way, forward=id == "forward", **job) for peer, way in ways.items()}

    def check(result, theirs):
        if set(result.selected) == set(theirs):
            return True, "same features"
        # Peers break ties differently and stop their solvers earlier, which can swap features that score alike.
        scores = CrossValidation(data, method.scoring(data), Progress()).subsets([result.selected, tuple(theirs)])[:, 0]
        loss = method.scoring(data).measure.loss(scores).mean(axis=1)
        shared = len(set(result.selected) & set(theirs))
        ours, peer = scores.mean(axis=1)
        as_good = loss[0] <= loss[1] + scores[1].std(ddof=1) / folds**0.5
        return as_good, f"{shared} of {k} same; {ours:.4f} against {peer:.4f}"

    return Race(method, data, rivals, check)


def ranking(id, data, peer, top, least, name="scikit-learn", **settings):
    def check(result, theirs):
        shared = len(set(result.ranked[:top]) & set(theirs[:top]))
        return shared >= least, f"{shared} of the top {top} same"

    return Race(catalog.find(id)(**settings), data, {name: peer}, check)


def mapping(id, data, peer, **settings):
    def check(result, theirs):
        worst = min(abs(np.corrcoef(result.coordinates[:, axis], theirs[:, axis])[0, 1]) for axis in (0, 1))
        return worst > 0.999, f"axes correlate {worst:.4f}"

    return Race(catalog.find(id)(standardize=False, **settings), data, {"scikit-learn": peer}, check)


def graph_map(id, name):
    return mapping(id, digits(5000), partial(peers.graph_map, name=name, neighbors=10), neighbors=10)


def kernel_pca():
    gamma = 1 / (50 * digits(5000).X.var())
    return mapping("kernel_pca", digits(5000), partial(peers.kernel_pca, gamma=gamma), gamma=gamma)


def svd():
    data = table("segmentation.csv")

    def check(result, theirs):
        ours = result.rank_scores.mean
        worst = abs(ours - theirs[: len(ours)]).max()
        return worst < 0.005, f"accuracy within {worst:.4f} at every rank"

    peer = partial(peers.svd, folds=[*map(tuple, split(data, 5, 0))])
    return Race(catalog.find("svd")(), data, {"scikit-learn": peer}, check)


def autoencoder():
    def check(result, theirs):
        error = result.figures["held_out_error"]
        return error <= 1.05 * theirs, f"error {error:.4f} against {theirs:.4f}"

    peer = partial(peers.autoencoder, layers=(128, 32, 2, 32, 128), epochs=60)
    return Race(
        catalog.find("autoencoder")(iterations=60), open_source("sample:digits").data, {"scikit-learn": peer}, check
    )


def recall(X, Y):
    """The share of 10 neighbours that the map Y keeps, for 2,000 of the rows."""
    near = [NearestNeighbors(n_neighbors=11).fit(part).kneighbors(part[:2000])[1][:, 1:] for part in (X, Y)]
    return (near[0][:, :, None] == near[1][:, None]).sum() / near[0].size


def umap(rows):
    data = digits(rows)

    def check(result, theirs):
        kept, peer_kept = recall(data.X, result.coordinates), recall(data.X, theirs)
        return kept >= peer_kept - 0.01, f"recall {kept:.3f} against {peer_kept:.3f}"

    return Race(catalog.find("umap")(standardize=False), data, {"umap-learn": peers.umap_learn}, check)


def tsne(rows):
    data = digits(rows)

    def quality(P, Y):
        """The exact KL divergence, and the recall."""
        starts = np.repeat(np.arange(rows), np.diff(P.indptr))
        Z = sum((1 / (1 + cdist(block, Y, "sqeuclidean"))).sum() for block in np.array_split(Y, rows // 200)) - rows
        p = P.values.astype(float)
        kl = (p * np.log(np.maximum(p, 1e-300) * Z * (1 + ((Y[starts] - Y[P.indices]) ** 2).sum(axis=1)))).sum()
        return kl, recall(data.X, Y)

    def check(result, theirs):
        (kl, kept), (peer_kl, peer_kept) = (quality(result.affinities, Y) for Y in (result.coordinates, theirs))
        words = f"KL {kl:.3f} against {peer_kl:.3f}; recall {kept:.3f} against {peer_kept:.3f}"
        return kl <= 1.01 * peer_kl and kept >= peer_kept - 0.01, words

    return Race(catalog.find("tsne")(standardize=False), data, {"openTSNE": peers.open_tsne}, check)


def lasso(rows=None):
    if rows:
        X = np.random.default_rng(0).normal(size=(rows, 20_000))
        data = dataset(X, X[:, :30] @ np.linspace(1, 0.1, 30) + np.sin(np.arange(rows)), regression=True)
    else:
        genes = table("prostate_ge.csv.gz").X
        data = dataset(genes[:, 1:], genes[:, 0], regression=True)
    # Features also leave the path, so the peer gets the fewest steps in which 50 enter.
    steps = next(n for n in range(50, 500) if len(peers.lasso(data.X, data.y, 1, False, steps=n)) >= 50)
    return ranking("lasso", data, partial(peers.lasso, steps=steps), 50, 50, entries=50)


CELL, MADELON, SATELLITE, WINE = "Cell2Cell_data.csv", "madelon.csv.gz", "satellite.csv", "winequality-white.csv"


# Name, the least ratio that is acceptable, and the race.
def prepared(data):
    """With wild values tamed, as our models do first, so that the peer ranks the same numbers."""
    return replace(data, X=Preparation.for_model(data).apply(data.X))


RACES = [
    ("Forward, logistic: Cell2Cell, 10 of 11, 10 folds", 25, lambda: search("forward", CELL, "logistic", 10, folds=10)),
    ("Forward, logistic: Madelon, 3 of 500", 100, lambda: search("forward", MADELON, "logistic", 3)),
    ("Forward, logistic, 6 classes: satellite, 10 of 36", 10, lambda: search("forward", SATELLITE, "logistic", 10)),
    ("Forward, LDA: satellite, 10 of 36", 50, lambda: search("forward", SATELLITE, "lda", 10, "accuracy")),
    ("Forward, k-NN: Madelon, 3 of 500", 20, lambda: search("forward", MADELON, "knn", 3, "accuracy")),
    ("Forward, k-NN: satellite, 10 of 36", 5, lambda: search("forward", SATELLITE, "knn", 10, "accuracy")),
    ("Forward, tree: satellite, 5 of 36", 1, lambda: search("forward", SATELLITE, "tree", 5, "accuracy")),
    ("Forward, SVM: sonar, 5 of 60", 1, lambda: search("forward", "sonar.csv", "svm", 5, "accuracy")),
    ("Backward, logistic: Cell2Cell, 11 to 2", 20, lambda: search("backward", CELL, "logistic", 2)),
    ("Backward, LDA: satellite, 36 to 10", 20, lambda: search("backward", SATELLITE, "lda", 10)),
    ("Backward, least squares: wine quality, 11 to 2", 20, lambda: search("backward", WINE, "linear", 2, "r2")),
    ("Exhaustive, logistic: Cell2Cell, 3 of 11", 20, lambda: search("exhaustive", CELL, "logistic", 3)),
    ("Exhaustive, LDA: satellite, 2 of 36", 20, lambda: search("exhaustive", SATELLITE, "lda", 2)),
    ("Exhaustive, least squares: wine quality, 5 of 11", 20, lambda: search("exhaustive", WINE, "linear", 5, "r2")),
    (
        "SVM-RFE, one gene a step: prostate",
        15,
        lambda: ranking("svm_rfe", prepared(table("prostate_ge.csv.gz")), peers.rfe, 20, 15, fraction=0),
    ),
    (
        "Mutual information: Madelon",
        10,
        lambda: ranking(
            "mutual_information", table(MADELON), partial(peers.mutual_information, bins=14), 10, 10, bins=14
        ),
    ),
    ("Correlation: Madelon", 2, lambda: ranking("correlation", table(MADELON), peers.anova, 20, 20)),
    (
        "Stump: Madelon",
        2,
        lambda: ranking(
            "stump", table(MADELON), partial(peers.stumps, folds=[*map(tuple, split(table(MADELON), 5, 0))]), 10, 8
        ),
    ),
    ("ReliefF: Madelon", 2, lambda: ranking("relief", table(MADELON), peers.relief, 20, 20, "fast-select")),
    ("Lasso: one prostate gene from the rest, 50 entries", 2, lasso),
    ("Lasso: generated, 1,000 × 20,000, 50 entries", 2, lambda: lasso(1000)),
    ("Tree: satellite", 2, lambda: ranking("tree", table(SATELLITE), peers.one_tree, 5, 4, prune=False, leaf=1)),
    (
        "Forest impurity: satellite, 200 trees",
        2,
        lambda: ranking("forest_impurity", table(SATELLITE), partial(peers.forest, permute=False), 10, 7),
    ),
    (
        "Forest permutation: satellite, 200 trees",
        1.5,
        lambda: ranking("forest_permutation", table(SATELLITE), partial(peers.forest, permute=True), 10, 3),
    ),
    ("PCA, all components: ORL faces", 4, lambda: mapping("pca", table("orl_faces"), peers.pca)),
    ("SVD, scored at each rank: segmentation", 2, svd),
    ("Kernel PCA: 5,000 digits", 1.5, kernel_pca),
    ("LLE: 5,000 digits", 1.5, lambda: graph_map("lle", "LocallyLinearEmbedding")),
    ("Isomap: 5,000 digits", 3, lambda: graph_map("isomap", "Isomap")),
    ("Eigenmaps: 5,000 digits", 1.5, lambda: graph_map("eigenmaps", "SpectralEmbedding")),
    ("Autoencoder: 1,797 small digits, 60 epochs", 2, autoencoder),
    ("t-SNE: 2,000 digits", 3, lambda: tsne(2000)),
    ("t-SNE: 10,000 digits", 8, lambda: tsne(10_000)),
    ("t-SNE: 70,000 digits", 5, lambda: tsne(70_000)),
    ("UMAP: 10,000 digits", 4, lambda: umap(10_000)),
    ("UMAP: 70,000 digits", 2, lambda: umap(70_000)),
]


def main(only):
    heading("Job", "Fastest peer", "Peer", "FeatureLens", "Ratio", "Target", "Memory (peer's)", "Answers")
    failures = 0
    for name, target, build in RACES:
        if re.search(only, name):
            failures += not report(name, target, build())
    return int(failures > 0)


def report(name, target, race):
    X, y = np.ascontiguousarray(race.data.X), None if race.data.y is None else race.data.labels
    with fresh_process() as us, fresh_process() as them:

        def peer_run(peer, jobs, trial):
            return them.submit(sides.theirs, race.peers[peer], X, y, jobs, trial).result()

        def trial_seconds(way):
            first = peer_run(*way, True)[0]  # this one may be paying for imports, compiling or starting workers
            return min(first, peer_run(*way, True)[0])

        way = min(((peer, jobs) for peer in race.peers for jobs in (1, CORES)), key=trial_seconds)
        ours, theirs = [us.submit(sides.ours, race.method, race.data).result()], []
        for _ in range(ROUNDS):
            if not theirs or theirs[0][0] < LONG:
                theirs.append(peer_run(*way, False))
            if len(ours) < 2 or ours[1][0] < LONG:
                ours.append(us.submit(sides.ours, race.method, race.data).result())
        memory = [side.submit(peak_megabytes).result() for side in (us, them)]
        them.submit(sides.dismiss_workers).result()
    our_time, their_time = (min(time for time, _ in runs) for runs in (ours, theirs))
    ratio, (agreed, words) = their_time / our_time, race.check(ours[-1][1], theirs[-1][1])
    line(
        name,
        f"{way[0]}, {count(way[1], 'job')}",
        seconds(their_time),
        seconds(our_time),
        f"**{ratio:.1f}×**" if ratio < 10 else f"**{ratio:.0f}×**",
        f"{target}× (missed)" if ratio < target else f"{target}×",
        f"{memory[0]:.0f} MB ({memory[1]:.0f})",
        words if agreed else f"{words} (they differ)",
    )
    return agreed and ratio >= target
