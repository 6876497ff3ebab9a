"""The files that exporting a run will probably write, told before the run, so that a clash costs no wait."""

from typing import get_type_hints

from featurelens.base.result import Result
from featurelens.methods.method import Method
from featurelens.methods.reductions.shared.maps import Embedding, Projection
from featurelens.runs.records import Comparison
from featurelens.scoring.selections import Ranking, SubsetPath
from featurelens.writing.figure_size import FIGURE_FORMATS


def _figures(*names: str) -> tuple[str, ...]:
    return tuple(f"{name}.{form}" for name in names for form in FIGURE_FORMATS)


_OF_ANY_RUN = ("result.json", "command.txt", "report.html", "report.pdf")
_OF_ANY_SELECTION = (
    *("effects.csv", "without.csv", "coefficients.csv", "held-out.csv", "metrics.csv"),
    *_figures("effects", "without", "coefficients", "performance", "confusion", "lasso-paths", "splits", "rule"),
    *("features.txt", "features.csv", "features.json", "selected-data.csv", "stability.csv"),
    *("volcano.csv", *_figures("heat-map", "volcano", "boxes")),
    *("model.py", "model-data.csv", "model-trained.model"),
    *_figures("trace", "stability", "distribution", "correlations", "pixels"),
)
_OF_ANY_MAP = ("coordinates.csv", *_figures("map", "space", "annotations", "reconstructions", "rising-ranks"))
_BY_KIND: dict[type[Result], tuple[str, ...]] = {
    Ranking: (*_OF_ANY_SELECTION, "ranking.csv", *_figures("ranking")),
    SubsetPath: (*_OF_ANY_SELECTION, "path.csv", *_figures("steps", "criteria")),
    Projection: (
        *_OF_ANY_MAP,
        *("loadings.csv", "spectrum.csv", "eigenfaces/mean.png"),
        *_figures("spectrum", "axes", "rank-scores", "loadings-1", "loadings-2", "eigenfaces"),
    ),
    Embedding: (*_OF_ANY_MAP, "animation.gif", "animation.webp", *_figures("loss")),
    Comparison: ("curves.csv", "methods.csv", "ranks.csv", *_figures("comparison")),
}


def likely_files(method: Method) -> set[str]:
    """A name that is missing here is still safe: the export itself checks each file that it has made."""
    returned = get_type_hints(method.run)["return"]
    kinds = [kind for kind in _BY_KIND if issubclass(kind, returned) or issubclass(returned, kind)]
    return {*_OF_ANY_RUN, *(name for kind in kinds for name in _BY_KIND[kind])}
