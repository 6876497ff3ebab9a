"""Each peer's way of doing a job. `jobs` is its n_jobs; a `trial` is a short version, to warm it and choose `jobs`."""

import warnings

import numpy as np
from joblib import Parallel, delayed
from sklearn import (
    decomposition,
    ensemble,
    feature_selection,
    inspection,
    linear_model,
    manifold,
    preprocessing,
    svm,
    tree,
)
from sklearn.model_selection import cross_val_score
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

warnings.simplefilter("ignore")


def scikit_learn_search(X, y, jobs, trial, *, estimator, scoring, folds, k, forward):
    k = (1 if forward else X.shape[1] - 1) if trial else k
    direction = "forward" if forward else "backward"
    search = feature_selection.SequentialFeatureSelector(
        estimator, n_features_to_select=k, direction=direction, scoring=scoring, cv=folds, n_jobs=jobs
    )
    return search.fit(X, y).get_support(indices=True)


def mlxtend_search(X, y, jobs, trial, *, estimator, scoring, folds, k, forward):
    from mlxtend.feature_selection import SequentialFeatureSelector

    k = (1 if forward else X.shape[1] - 1) if trial else k
    return (
        SequentialFeatureSelector(estimator, k, forward, scoring=scoring, cv=folds, n_jobs=jobs)
        .fit(X, y)
        .k_feature_idx_
    )


def mlxtend_exhaustive(X, y, jobs, trial, *, estimator, scoring, folds, k):
    from mlxtend.feature_selection import ExhaustiveFeatureSelector

    k = 1 if trial else k
    return ExhaustiveFeatureSelector(estimator, k, k, False, scoring=scoring, cv=folds, n_jobs=jobs).fit(X, y).best_idx_


def rfe(X, y, jobs, trial):
    # At the default tolerance, near ties among thousands of weights fall either way, and the paths soon part.
    search = feature_selection.RFE(svm.SVC(kernel="linear", tol=1e-9), n_features_to_select=1, step=0.5 if trial else 1)
    return search.fit(preprocessing.scale(X), y).ranking_.argsort()


def equal_counts(X, bins):
    return preprocessing.KBinsDiscretizer(bins, encode="ordinal").fit_transform(X).astype(int)


def mutual_information(X, y, jobs, trial, *, bins):
    """Counted in as many bins as ours, and not by its default, the far slower estimate from neighbours."""
    binned = equal_counts(X, bins)
    return np.argsort(-feature_selection.mutual_info_classif(binned, y, discrete_features=True, n_jobs=jobs))


def anova(X, y, jobs, trial):
    return np.argsort(-feature_selection.f_classif(X, y)[0])


def stumps(X, y, jobs, trial, *, folds):
    stump = tree.DecisionTreeClassifier(max_depth=1, class_weight="balanced")
    columns = X.T[:20] if trial else X.T
    return np.argsort([-cross_val_score(stump, x[:, None], y, cv=folds, n_jobs=jobs).mean() for x in columns])


def relief(X, y, jobs, trial):
    from fast_select import ReliefF

    return np.argsort(-ReliefF(n_neighbors=10, backend="cpu", n_jobs=jobs).fit(X, y).feature_importances_)


def lasso(X, y, jobs, trial, *, steps):
    path = linear_model.lars_path(preprocessing.scale(X), preprocessing.scale(y), method="lasso", max_iter=steps)[2]
    entered = np.flatnonzero(path.any(axis=1))
    return entered[np.argsort((path[entered] != 0).argmax(axis=1))]


def one_tree(X, y, jobs, trial):
    return np.argsort(-tree.DecisionTreeClassifier(random_state=0).fit(X, y).feature_importances_)


def forest(X, y, jobs, trial, *, permute):
    fitted = ensemble.RandomForestClassifier(40 if trial else 200, random_state=0, n_jobs=jobs)
    if not permute:
        return np.argsort(-fitted.fit(X, y).feature_importances_)
    # It has no out-of-bag permutation, so it permutes once on the share of rows that a tree's bag leaves out.
    held_out = np.random.default_rng(0).random(len(X)) < np.exp(-1)
    fitted.fit(X[~held_out], y[~held_out])
    drops = inspection.permutation_importance(
        fitted, X[held_out], y[held_out], n_repeats=1, random_state=0, n_jobs=jobs
    )
    return np.argsort(-drops.importances_mean)


def pca(X, y, jobs, trial):
    return decomposition.PCA().fit_transform(X)[:, :2]


def svd(X, y, jobs, trial, *, folds):
    """The accuracy at each rank. Each fold is decomposed once, as a careful notebook would."""

    def score(train, test):
        projection = make_pipeline(StandardScaler(), decomposition.PCA()).fit(X[train])
        A, B = projection.transform(X[train]), projection.transform(X[test])
        ranks = range(1, 3 if trial else X.shape[1] + 1)
        model = linear_model.LogisticRegression(solver="newton-cholesky")  # quicker here than the default
        return [model.fit(A[:, :k], y[train]).score(B[:, :k], y[test]) for k in ranks]

    return np.mean(Parallel(jobs)(delayed(score)(*rows) for rows in folds), axis=0)


def graph_map(X, y, jobs, trial, *, name, neighbors):
    return getattr(manifold, name)(n_neighbors=neighbors, n_jobs=jobs).fit_transform(X[:1500] if trial else X)


def kernel_pca(X, y, jobs, trial, *, gamma):
    return decomposition.KernelPCA(2, kernel="rbf", gamma=gamma, n_jobs=jobs).fit_transform(X)


def autoencoder(X, y, jobs, trial, *, layers, epochs):
    """Its error on a tenth of the rows, after training on as many as we do."""
    X = np.random.default_rng(0).permutation(X - X.mean(axis=0))
    train, test = X[: len(X) * 8 // 10], X[len(X) * 9 // 10 :]
    network = MLPRegressor(
        hidden_layer_sizes=layers, max_iter=2 if trial else epochs, n_iter_no_change=epochs, random_state=0
    )
    return ((network.fit(train, train).predict(test) - test) ** 2).mean()


def umap_learn(X, y, jobs, trial):
    """Without a seed, which would hold it to one core."""
    from umap import UMAP

    # Below 4,096 rows it takes another way, which would leave its neighbour search to be compiled in the race.
    return UMAP(n_jobs=jobs).fit_transform(X[:5000] if trial else X)


def open_tsne(X, y, jobs, trial):
    from openTSNE import TSNE

    return np.array(TSNE(perplexity=30, n_jobs=jobs, random_state=0).fit(X[:2000] if trial else X))
