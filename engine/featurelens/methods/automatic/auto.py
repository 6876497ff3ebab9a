"""The shortest list that predicts about as well as any, by whichever model suits the data."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from featurelens.base.progress import Progress
from featurelens.base.settings import setting
from featurelens.base.threads import CORES
from featurelens.base.words import count, listing
from featurelens.data.dataset import Dataset
from featurelens.methods.automatic.shared.contest import Contest, Entry, sizes_up_to
from featurelens.methods.automatic.shared.sample import folds_used, notes_on_sample, sampled, search_rows
from featurelens.methods.automatic.shared.standings import Standings
from featurelens.methods.constrained import Constrained
from featurelens.models import LINEAR_MODELS, MODELS, ModelName
from featurelens.scoring.selections import SubsetPath

RIDGE_ROWS = 10  # for each feature; with more, ridge regression is no different from the plain linear model
LINEAR_LEVELS = 200  # text with more levels is left to the trees
PAIRED_ROWS = 2000  # for a model whose time grows with the square of the rows
FEW_ROWS = 500  # up to here kernel regression competes, and beyond it polishing does not overfit
POLISH_SIZE, POLISH_MARGIN = 15, 2  # the longest winner that is polished, and how much longer a list that starts from
FORWARD_END, BACKWARD_END = 0.15, 0.7  # on the progress bar


@dataclass(frozen=True, kw_only=True)
class Auto(Constrained):
    """Finds the shortest list of features that predicts about as well as any, and the model that suits it.

    Start here. It adds features one by one for a linear model, and removes them one by one for boosted trees, which see
    curves and interactions. Cross-validation then picks the model and the number of features, and the linear model if
    that is as good. If nothing predicts, it keeps nothing. Of features that repeat one another it keeps one; Boruta
    finds them all.

    Paper: Ambroise and McLachlan (2002). Selection bias in gene extraction on the basis of microarray gene-expression
    data. Proceedings of the National Academy of Sciences.
    """

    title = "Find the best few"
    chooses_size = True

    model: ModelName | None = setting(None, "Model", "The model to search with. Otherwise several compete.")

    def resolve(self, data: Dataset) -> Self:
        return replace(super().resolve(data), model=self.model)

    def estimate(self, data: Dataset) -> float:
        rows, model = self._rows(data), MODELS[self.model or "boosting"]
        sizes = sizes_up_to(min(data.n_features, max(rows, 250), 2000))
        fits = sum(model.predict_seconds(rows, min(size, 100 + size / 3), len(data.classes)) for size in sizes)
        if self.model is None and data.n_features < rows <= FEW_ROWS * self.folds / (self.folds - 1):
            # Kernel regression competes, if not on all the rows then in verification's folds.
            fits += 2 * sum(MODELS["kernel"].predict_seconds(rows, size, len(data.classes)) for size in sizes)
        orders = folds_used(data, rows, self.folds) + 1
        return 0.15 + orders * (0.6 * fits + 3e-8 * rows * data.n_features) / min(CORES, orders)

    def run(self, data: Dataset, progress: Progress) -> SubsetPath:
        progress.report(0, "Preparing the folds")
        scoring, forced, free = self.scoring(data), data.positions(self.include), self.available(data)
        sample = sampled(data, self._rows(data), self.seed)
        notes = (*notes_on_sample(sample, data), *self.notes_on_choice(data, len(free)))
        linear, nonlinear = self._contenders(sample)
        if for_trees := _many_levels(data, free) if linear and nonlinear else []:
            notes += (f"Too many values for a linear model, so left to the trees: {listing(data.names(for_trees))}.",)
        contest = Contest(sample, scoring, forced, free, (self.k or len(forced)) - len(forced), progress)
        standings = Standings(contest, self.k, notes)

        def report(fraction: float, entry: Entry) -> None:
            text = f"{MODELS[entry.model].title.capitalize()}, {count(entry.size, 'feature')}"
            progress.report(fraction, text, standings.path())

        if linear:
            for step, entries in enumerate(contest.forward(linear, np.setdiff1d(free, for_trees))):
                standings.enter(entries)
                report((FORWARD_END if nonlinear else 1) * step / (step + 5), entries[0])  # its length is not known
                if standings.has_stalled():
                    break
        if nonlinear:
            work = np.cumsum(np.add(contest.backward_sizes, 10))
            for done, entries in zip(work / work[-1], contest.backward(nonlinear), strict=True):
                standings.enter(entries)
                report(FORWARD_END + (BACKWARD_END - FORWARD_END) * done, entries[0])
        winner = standings.winner()
        if winner.model == "boosting" and sample.n_rows > FEW_ROWS and len(forced) < winner.size <= POLISH_SIZE:
            start, polished = standings.next_longer(winner, POLISH_MARGIN), []
            for entry in contest.polish(start):
                polished.append(entry)
                report(1 - (1 - BACKWARD_END) * entry.size / start.size, entry)
            standings.enter(polished)  # all at once, since the earlier short lists do not lead to these
        return standings.path()

    def _contenders(self, data: Dataset) -> tuple[list[str], list[str]]:
        """The linear models and the others."""
        if self.model:
            return ([self.model], []) if self.model in LINEAR_MODELS else ([], [self.model])
        linear, nonlinear = [self.scoring(data).model], ["boosting"]
        if data.n_rows < RIDGE_ROWS * data.n_features:
            linear.append("ridge")
        if data.n_features < data.n_rows <= FEW_ROWS:
            nonlinear.append("kernel")
        return linear, nonlinear

    def _rows(self, data: Dataset) -> int:
        paired = MODELS[self.scoring(data).model].linear_rows
        return int(min(search_rows(data), max(paired, PAIRED_ROWS)))


def _many_levels(data: Dataset, features: np.ndarray) -> list[int]:
    return [feature for feature in features.tolist() if len(data.levels.get(feature, ())) > LINEAR_LEVELS]
