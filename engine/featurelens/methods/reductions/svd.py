"""The singular value decomposition, with a score for each rank."""

from dataclasses import dataclass, replace

import numpy as np

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.base.threads import concurrent_batches
from featurelens.data.dataset import Dataset
from featurelens.methods.method import Scored
from featurelens.methods.reductions.shared.maps import Projection
from featurelens.methods.reductions.shared.projecting import LinearReduction, width
from featurelens.models import MODELS
from featurelens.scoring.measures import Curve, Measure
from featurelens.scoring.rank_curves import rank_curve, size_grid
from featurelens.scoring.splits import split

SINGULAR_VALUE = Measure("singular_value", "Singular value")
DEFAULT_RANKS = 60
DECOMPOSING = 0.1  # its share of the time when ranks are scored too


@dataclass(frozen=True, kw_only=True)
class Svd(Scored, LinearReduction):
    """Shows how much of the data, and of the power to predict, the first few singular vectors hold.

    It splits the centred data into layers of falling size; the first k are the best approximation of rank k, and their
    share is that of the squared singular values. Given a target, it scores a model on the first k, decomposing each
    training fold anew. The layers ignore the target, so a small, late one can matter more than the first.

    Paper: Eckart and Young (1936). The approximation of one matrix by another of lower rank. Psychometrika.
    """

    title = "SVD"
    position = 20

    def estimate(self, data: Dataset) -> float:
        seconds = super().estimate(data)
        if data.task is None:
            return seconds
        model = MODELS[self.scoring(data).model]
        ranks = size_grid(min(self.rank(data.n_rows, width(self, data)), self.components or DEFAULT_RANKS))
        fits = sum(model.predict_seconds(data.n_rows, rank, len(data.classes)) for rank in ranks)
        return seconds + self.folds * seconds + len(concurrent_batches(self.folds, data.X.nbytes)) * fits

    def run(self, data: Dataset, progress: Progress) -> Projection:
        result = self.projection(data, progress.part(0, 1 if data.task is None else DECOMPOSING))
        result = replace(result, measure=SINGULAR_VALUE, spectrum=np.sqrt(result.spectrum * (data.n_rows - 1)))
        if data.task is None:
            return result
        progress.report(DECOMPOSING, "Scoring each rank", result)
        try:
            return self._scored(data.labelled(), result, progress)
        except InputError as error:  # the decomposition stands without a target
            return replace(result, notes=(*result.notes, f"The ranks were not scored. {error}"))

    def _scored(self, data: Dataset, result: Projection, progress: Progress) -> Projection:
        if not data.target_varies:
            raise InputError(f"The target {data.target} has fewer than two values; choose another column.")
        limit = min(len(result.loadings), self.components or DEFAULT_RANKS)
        if limit < len(result.loadings):
            result = replace(
                result, notes=(*result.notes, f"Ranks up to {limit} were scored; set Components for more.")
            )

        def project(train: np.ndarray) -> np.ndarray:
            return self.project(data, train, limit, progress.silent())

        def watch(done: float, curve: Curve) -> None:
            fraction = DECOMPOSING + (1 - DECOMPOSING) * done
            progress.report(fraction, "Scoring each rank", replace(result, rank_scores=curve))

        splits = split(data, self.folds, self.seed)
        curve = rank_curve(data, project, self.scoring(data), splits, size_grid(limit), progress.silent(), watch)
        return replace(result, rank_scores=curve)
