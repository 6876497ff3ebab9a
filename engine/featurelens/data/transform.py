"""Measurements made comparable: rows normalised, logs taken, covariates taken out and the most variable kept."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from featurelens.base.threads import blocks
from featurelens.data.sizes import BLOCK_CELLS, Reference, cells, known_mean


@dataclass(frozen=True)
class Covariate:
    """A column to adjust for. Without `levels` it is a number."""

    name: str
    levels: tuple[str, ...] = ()

    def coded(self, values: pd.Series) -> np.ndarray:
        """The number itself, or the position among the levels. NaN where it is missing or a new level."""
        if self.levels:
            codes = pd.Index(self.levels).get_indexer(pd.Index(level_names(values)))
            return np.where(codes < 0, np.nan, codes)
        if values.dtype.kind == "M":
            values = (values - pd.Timestamp(0).as_unit("s")) / pd.Timedelta(days=1)
        return values.to_numpy(float, na_value=np.nan)

    def columns(self, coded: np.ndarray) -> np.ndarray:
        """Rows × columns: the number, or a 0/1 column for each level, which are NaN in a row that has none of them."""
        if not self.levels:
            return coded[:, None]
        return np.where(coded[:, None] < len(self.levels), coded[:, None] == np.arange(len(self.levels)), np.nan)

    def centred(self, coded: np.ndarray, means: np.ndarray) -> np.ndarray:
        """Its columns less their training means. All 0 where it is missing, or has a level that training never saw."""
        columns = self.columns(coded)
        if self.levels:
            columns[columns @ means == 0] = np.nan
        return np.nan_to_num(columns - means)


def level_names(values: pd.Series) -> pd.Series:
    """As text, in which batch 2 is the same whether it was read as 2 or as 2.0."""
    return values.astype("string").str.removesuffix(".0")


@dataclass(frozen=True, eq=False, kw_only=True)
class Recipe:
    """What to do, in this order. Nothing in it is an estimate, so all folds share it.

    columns        the features that are measurements. The others are left as they are.
    normalize      `total` divides a row by its size, before logs; `snv` centres and scales it, after them.
    log            whether x becomes log2(1 + x). A negative value mirrors the positive one.
    target_offset  where the target is logged, what is added to it first.
    """

    columns: np.ndarray
    normalize: Literal["none", "total", "snv"] = "none"
    log: bool = False
    covariates: tuple[Covariate, ...] = ()
    most_variable: int | None = None
    target_offset: float | None = None

    @property
    def changes_features(self) -> bool:
        return self.normalize != "none" or self.log or bool(self.covariates) or self.most_variable is not None

    def for_target(self) -> "Recipe":
        """Just what it does to the target."""
        return Recipe(columns=np.zeros(0, np.intp), target_offset=self.target_offset)

    def covariates_of(self, frame: pd.DataFrame) -> np.ndarray | None:
        """Rows × covariates, as `Transform` takes them."""
        coded = [covariate.coded(frame[covariate.name]) for covariate in self.covariates]
        return np.column_stack(coded) if coded else None

    def from_target(self, amounts: np.ndarray) -> np.ndarray:
        """The target as models see it. An amount that has no log is missing."""
        if self.target_offset is None:
            return amounts
        shifted = amounts + self.target_offset
        return np.log(np.where(shifted > 0, shifted, np.nan))

    def to_amounts(self, predictions: np.ndarray) -> np.ndarray:
        """Predictions in the target's own unit."""
        return predictions if self.target_offset is None else np.exp(predictions) - self.target_offset


@dataclass(frozen=True, eq=False, kw_only=True)
class Transform:
    """A recipe with what it learned from training rows. It holds none of those rows, and never sees the target.

    Each row is prepared by itself, so a held-out row and a row of a new file come out the same.

    log_unit         what x is divided by in its log: 1, unless the values are fractions, which adding 1 would flatten.
    covariate_means  of each covariate's columns. A row's values become what they would be at these means.
    effects          those columns × measurements, by least squares.
    dropped          the features that are not among the most variable. They keep their positions, and become 0.
    """

    recipe: Recipe
    reference: Reference | None = None
    log_unit: float = 1.0
    covariate_means: tuple[np.ndarray, ...] = ()
    effects: np.ndarray | None = None
    dropped: np.ndarray | None = None

    @classmethod
    def fit(cls, recipe: Recipe, X: np.ndarray, covariates: np.ndarray | None, rows: np.ndarray) -> "Transform":
        columns = recipe.columns
        fitted = cls(recipe=recipe, reference=Reference.fit(X, rows, columns) if recipe.normalize == "total" else None)
        if recipe.log:
            fitted = replace(fitted, log_unit=_log_unit(X, rows, columns))
        if covariates is not None:
            pairs = zip(recipe.covariates, covariates[rows].T, strict=True)
            fitted = replace(fitted, covariate_means=tuple(known_mean(each.columns(coded)) for each, coded in pairs))
        elif recipe.most_variable is None:
            return fitted
        design, scaling = fitted._design(covariates, rows), fitted._row_scaling(X, rows)
        effects, variances = [], []
        for block in blocks(len(columns), BLOCK_CELLS // len(rows)):
            values = fitted._scaled(cells(X, rows, columns[block]), *scaling)
            if design is not None:
                effects.append(_effects(design, values))
                values -= design @ effects[-1]
            variances.append(known_mean((values - known_mean(values)) ** 2))
        if effects:
            fitted = replace(fitted, effects=np.hstack(effects))
        if recipe.most_variable is None:
            return fitted
        order = np.argsort(-np.concatenate(variances), kind="stable")
        return replace(fitted, dropped=np.sort(columns[order[recipe.most_variable :]]))

    def apply(self, X: np.ndarray, covariates: np.ndarray | None = None, rows: np.ndarray | None = None) -> np.ndarray:
        """These rows, by default all, of an X that is coded as the dataset's was. `covariates` has X's rows."""
        if not self.recipe.changes_features:
            return X if rows is None else X.T.take(rows, axis=1).T
        rows = np.arange(len(X)) if rows is None else rows
        columns, prepared = self.recipe.columns, X.T.take(rows, axis=1).T
        design, scaling = self._design(covariates, rows), self._row_scaling(X, rows)
        places = np.arange(len(columns))
        if self.dropped is not None:
            prepared[:, self.dropped] = 0
            places = places[~np.isin(columns, self.dropped)]
        for block in blocks(len(places), BLOCK_CELLS // max(len(rows), 1)):
            values = self._scaled(prepared[:, columns[places[block]]].astype(np.float64, copy=False), *scaling)
            if design is not None and self.effects is not None:
                values -= design @ self.effects[:, places[block]]
            prepared[:, columns[places[block]]] = values
        return prepared

    def inputs(self, features: Sequence[int] | np.ndarray) -> np.ndarray:
        """The features that it takes to prepare these: a row is normalised by all its measurements."""
        features = np.asarray(features, np.intp)
        by_row = self.recipe.normalize != "none" and np.isin(features, self.recipe.columns).any()
        return np.union1d(features, self.recipe.columns) if by_row else np.unique(features)

    def only(self, inputs: np.ndarray) -> "Transform":
        """The same for an X of just these features, which are the `inputs` of some."""
        used = np.isin(self.recipe.columns, inputs)
        if not used.any():
            return Transform(recipe=self.recipe.for_target())
        return replace(
            self,
            recipe=replace(self.recipe, columns=np.searchsorted(inputs, self.recipe.columns[used])),
            effects=None if self.effects is None else self.effects[:, used],
            dropped=None if self.dropped is None else np.flatnonzero(np.isin(inputs, self.dropped)),
        )

    def _design(self, covariates: np.ndarray | None, rows: np.ndarray) -> np.ndarray | None:
        if not self.covariate_means:
            return None
        assert covariates is not None, "pass Recipe.covariates_of(frame)"
        parts = zip(self.recipe.covariates, covariates[rows].T, self.covariate_means, strict=True)
        return np.hstack([covariate.centred(coded, means) for covariate, coded, means in parts])

    def _row_scaling(self, X: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's centre and scale."""
        columns, centre, scale = self.recipe.columns, np.zeros(len(rows)), np.ones(len(rows))
        if self.reference is not None:
            scale = self.reference.sizes(X, rows, columns)
        elif self.recipe.normalize == "snv":
            for block in blocks(len(rows), BLOCK_CELLS // len(columns)):
                spectra = self._logged(cells(X, rows[block], columns)).T
                centre[block] = known_mean(spectra)
                freedom = np.maximum(np.count_nonzero(~np.isnan(spectra), axis=0) - 1, 1)
                scale[block] = np.sqrt(np.nansum((spectra - centre[block]) ** 2, axis=0) / freedom)
        return centre[:, None], np.where(scale > 0, scale, 1)[:, None]

    def _scaled(self, values: np.ndarray, centre: np.ndarray, scale: np.ndarray) -> np.ndarray:
        if self.recipe.normalize == "snv":
            return (self._logged(values) - centre) / scale
        return self._logged(values / scale)

    def _logged(self, values: np.ndarray) -> np.ndarray:
        if not self.recipe.log:
            return values
        return np.copysign(np.log2(1 + np.abs(values) / self.log_unit), values)


def _log_unit(X: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> float:
    """A power of ten, about a hundredth of the mean value; but 1 where that mean is 1 or more, as it is for counts."""
    sizes = np.abs(cells(X, rows[:: 1 + len(rows) * len(columns) // BLOCK_CELLS], columns))
    sizes = sizes[sizes > 0]
    return 1.0 if not len(sizes) or sizes.mean() >= 1 else float(10 ** (np.floor(np.log10(sizes.mean())) - 2))


def _effects(design: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Design columns × features. Each feature is fitted on the rows in which it is known."""
    effects = _slopes(design, np.nan_to_num(values))
    for feature in np.flatnonzero(np.isnan(values).any(axis=0)):
        if (known := ~np.isnan(values[:, feature])).any():
            effects[:, feature] = _slopes(design[known], values[known, feature, None])[:, 0]
    return effects


def _slopes(design: np.ndarray, values: np.ndarray) -> np.ndarray:
    design = design - design.mean(axis=0)
    # Columns of one length, or a covariate in large units would hide the others below the cut-off.
    lengths = np.linalg.norm(design, axis=0)
    lengths[lengths < 1e-12] = np.inf
    inverse = np.linalg.pinv(design / lengths, rcond=1e-9) / lengths[:, None]
    # Less the first row, a constant feature is exactly 0, and so stays constant.
    return inverse @ (values - values[0])
