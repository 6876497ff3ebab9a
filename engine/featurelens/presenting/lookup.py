"""The one place that asks a result its kind."""

from featurelens.base.progress import Progress
from featurelens.base.result import Result
from featurelens.methods.reductions.shared.maps import Embedding, Projection
from featurelens.presenting.comparison import ComparisonPresentation
from featurelens.presenting.embedding import EmbeddingPresentation
from featurelens.presenting.path import PathPresentation
from featurelens.presenting.presentation import Presentation
from featurelens.presenting.projection import ProjectionPresentation
from featurelens.presenting.ranking import RankingPresentation
from featurelens.runs.records import Comparison
from featurelens.runs.running import Run
from featurelens.scoring.selections import Ranking, SubsetPath

PRESENTATIONS: dict[type[Result], type[Presentation]] = {
    Ranking: RankingPresentation,
    SubsetPath: PathPresentation,
    Projection: ProjectionPresentation,
    Embedding: EmbeddingPresentation,
    Comparison: ComparisonPresentation,
}


def present(run: Run, progress: Progress | None = None) -> Presentation:
    shown = next(shown for kind, shown in PRESENTATIONS.items() if isinstance(run.result, kind))
    return shown(run, progress.silent() if progress else Progress())
