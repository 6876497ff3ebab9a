"""The figures of a selection that a paper needs: a clustered heat map, a volcano plot and box plots."""

from dataclasses import dataclass
from functools import cached_property

from featurelens.base.words import count
from featurelens.data.dataset import Dataset
from featurelens.presenting.charts.boxes import Boxes, boxes, most_panels
from featurelens.presenting.charts.clustered import Clustered, clustered
from featurelens.presenting.charts.kinds import Chart, Plot
from featurelens.presenting.charts.volcano import Differences, differences, volcano
from featurelens.presenting.exportable import Exportable, Sheet
from featurelens.runs.running import Run

MOST_CHOSEN = 50
TOP = 20  # features in the heat map of a selection that chose too few to cluster
FEWEST_IN_VOLCANO = 5


@dataclass(frozen=True, eq=False)
class Study:
    """Each figure is None where the data has no use for it."""

    run: Run

    @property
    def data(self) -> Dataset:
        return self.run.data

    @property
    def logged(self) -> bool:
        return self.data.transform is not None and self.data.transform.recipe.log

    @property
    def has_volcano(self) -> bool:
        data = self.run.data
        return len(data.classes) == 2 and data.n_features - len(data.levels) >= FEWEST_IN_VOLCANO

    @cached_property
    def differences(self) -> Differences:
        return differences(self.data, self.logged)

    def heat_map(self) -> Clustered | None:
        selection = self.run.selection
        chosen = self._numeric(selection.selected)
        noun = "chosen feature" if len(chosen) == len(selection.selected) else "chosen numeric feature"
        features, which = chosen, count(len(chosen), noun)
        if len(chosen) > MOST_CHOSEN:
            features, which = self._best_first()[:MOST_CHOSEN], f"The top {MOST_CHOSEN} of {which}"
        elif len(chosen) < 2:
            features = self._best_first()[:TOP]
            which = f"The top {len(features)} features, chosen or not,"
        return clustered(self.run.source, self.data, features, which) if len(features) > 1 else None

    def volcano(self) -> Plot | None:
        return volcano(self.data, self.differences, self.run.selection.selected) if self.has_volcano else None

    def boxes(self, first: int | None = None) -> Boxes | None:
        """Of the chosen numeric features or, if there are none, the next best; after the one to put `first`."""
        chosen, ranked = set(self.run.selection.selected), self._best_first()
        best = [feature for feature in ranked if feature in chosen] or ranked
        features = list(dict.fromkeys([*([] if first is None else [first]), *best]))
        if not self.data.classes or not features:
            return None
        shown = features[: most_panels(self.data)]
        return boxes(self.data, shown, "log₂ values" if self.logged else "", rejected=set(shown) - chosen)

    def _best_first(self) -> list[int]:
        """The chosen features by rank, then the others that have one."""
        selection = self.run.selection
        chosen, ranked = set(selection.selected), dict.fromkeys((*selection.ranked, *selection.selected))
        return self._numeric(tuple(sorted(ranked, key=lambda feature: feature not in chosen)))

    def _numeric(self, features: tuple[int, ...]) -> list[int]:
        data = self.run.data
        return [feature for feature in features if feature not in data.levels and data.varies[feature]]


def applies(run: Run) -> bool:
    """Single pixels make no such figures, and categories none either."""
    return run.data.image_shape is None and not run.data.is_text.all()


def charts(run: Run) -> list[Chart]:
    if not applies(run):
        return []
    study = Study(run)
    return [chart for chart in (study.heat_map(), study.volcano(), study.boxes()) if chart]


def exportables(run: Run) -> list[Exportable]:
    study = Study(run)
    if not applies(run) or not study.has_volcano:
        return []
    return [
        Sheet("data", "Fold changes and p-values (CSV)", "volcano.csv", lambda: study.differences.table(study.data))
    ]
