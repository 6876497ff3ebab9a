"""Running a method again on some of the rows, with no more work than verification needs of it."""

from dataclasses import replace

from featurelens.base.progress import Progress
from featurelens.data.dataset import Dataset
from featurelens.methods.embedded.lasso import Lasso
from featurelens.methods.embedded.shared.forest import Forest
from featurelens.methods.selector import Selector
from featurelens.methods.wrappers.forward import Forward
from featurelens.runs.folding import HEAVY_LOAD
from featurelens.runs.sizing import is_tall
from featurelens.scoring.search import PATIENCE
from featurelens.scoring.selections import Selection

FOREST_ROWS = 1_500_000  # once its trees have drawn this many rows between them, more hardly change a forest's order
FEWEST_TREES = 30
HALVED_ROWS = 50_000  # half of so many rows fit a model as well as four fifths do, and two folds still test them all


class RoughLasso(Lasso):
    """Follows the same path in longer steps, so features that enter almost together may change places."""

    tolerance = 5e-3
    least_fall = 0.2

    def estimate(self, data: Dataset) -> float:
        return super().estimate(data) / 4


def lightened(method: Selector, data: Dataset, k: int, rows: int, beyond: int = PATIENCE) -> Selector:
    """The resolved method as it is rerun on this many of the rows, having chosen k features from all.

    A heavy search goes only so many steps `beyond` those.
    """
    if isinstance(method, Lasso) and len(data.classes) > 2:
        return RoughLasso(**{name: getattr(method, name) for name in method.settings()})
    if isinstance(method, Forest):
        assert method.trees and method.rows
        enough = max(FOREST_ROWS // min(method.rows, rows), FEWEST_TREES)
        return replace(method, trees=min(method.trees, enough))
    if isinstance(method, Forward) and method.stop == "auto" and not method.floating and method.load(data) > HEAVY_LOAD:
        halved = is_tall(data, rows / data.n_rows, HALVED_ROWS)
        # Its later steps would not change the earlier ones.
        return replace(method.at_size(max(k + beyond, 1)), folds=2 if halved else method.folds)
    return method


def run_reaching(method: Selector, k: int, data: Dataset, progress: Progress) -> Selection:
    """The method's result, with a subset of k features if it can be made to have one."""
    selection = method.run(data, progress)
    if k in selection.sizes or not k or method.k == k or method.at_size(k).check(data):
        return selection
    return method.at_size(k).run(data, progress.silent())
