"""The shortest list that predicts as well as any, by whichever model suits the data."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from featurelens.base.progress import Progress
from featurelens.base.settings import setting
from featurelens.base.threads import CORES
from featurelens.base.words import count
from featurelens.data.dataset import Dataset
from featurelens.methods.automatic.shared.contest import Contest, sizes_up_to
from featurelens.methods.automatic.shared.sample import notes_on_sample, sampled, search_rows
from featurelens.methods.automatic.shared.standings import Standings
from featurelens.methods.constrained import Constrained
from featurelens.models import LINEAR_MODELS, MODELS, ModelName
from featurelens.scoring.selections import SubsetPath

RIDGE_ROWS = 10  # for each feature; with more, ridge regression is no different from the plain linear model
LINEAR_LEVELS = 60  # text with more levels is left to the trees
PAIRED_ROWS = 2000  # for a model whose time grows with the square of the rows
LINEAR_SHARE = 0.2  # of the time


@dataclass(frozen=True, kw_only=True)
class Auto(Constrained):
    """Finds the shortest list of features that predicts as well as any, and the model that suits it.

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
        return 0.05 + (self.folds + 1) * (0.4 * fits + 2e-8 * rows * data.n_features) / min(CORES, self.folds + 1)

    def run(self, data: Dataset, progress: Progress) -> SubsetPath:
        progress.report(0, "Preparing the folds")
        scoring, forced, free = self.scoring(data), data.positions(self.include), self.available(data)
        sample = sampled(data, self._rows(data), self.seed)
        notes = (*notes_on_sample(sample, data), *self.notes_on_choice(data, len(free)))
        contest = Contest(sample, scoring, forced, free, (self.k or len(forced)) - len(forced), progress)
        standings = Standings(sample, contest.tested, contest.baseline(scoring.model), self.k)

        def report(fraction: float) -> None:
            last = standings.entries[-1]
            text = f"{MODELS[last.model].title.capitalize()}, {count(last.size, 'feature')}"
            progress.report(fraction, text, standings.path(contest.measures, notes))

        start, share = 0.0, 1.0 if self.model else LINEAR_SHARE
        if scoring.model in LINEAR_MODELS:
            models = [scoring.model]
            if self.model is None and sample.n_rows < RIDGE_ROWS * data.n_features:
                models.append("ridge")
            for step, entries in enumerate(contest.forward(models, np.inf if self.model else LINEAR_LEVELS)):
                standings.entries += entries
                report(start := share * step / (step + 5))  # how far it will go is not known
                if standings.has_stalled():
                    break
        if self.model not in LINEAR_MODELS:
            work = np.cumsum(np.add(contest.backward_sizes, 10))
            for done, entry in zip(work / work[-1], contest.backward(self.model or "boosting"), strict=True):
                standings.entries.append(entry)
                report(start + (1 - start) * done)
        return standings.path(contest.measures, notes)

    def _rows(self, data: Dataset) -> int:
        paired = MODELS[self.scoring(data).model].linear_rows
        return int(min(search_rows(data), max(paired, PAIRED_ROWS)))
