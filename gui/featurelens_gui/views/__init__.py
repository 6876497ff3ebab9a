"""The pages that show each kind of result."""

from featurelens.presenting.comparison import ComparisonPresentation
from featurelens.presenting.embedding import EmbeddingPresentation
from featurelens.presenting.lookup import present
from featurelens.presenting.path import PathPresentation
from featurelens.presenting.presentation import Presentation
from featurelens.presenting.projection import ProjectionPresentation
from featurelens.presenting.ranking import RankingPresentation
from featurelens.runs.running import Run
from featurelens_gui.views import comparison, effects, features, maps, performance, projection, selection, study
from featurelens_gui.views.page import Page

_OF_ANY_SELECTION = (
    features.PixelsPage,
    effects.EffectsPage,
    performance.PerformancePage,
    features.FeaturesPage,
    study.FiguresPage,
    selection.StabilityPage,
)

PAGES: dict[type[Presentation], tuple[type[Page], ...]] = {
    RankingPresentation: (selection.RankingPage, *_OF_ANY_SELECTION),
    PathPresentation: (selection.PathPage, selection.CriterionPage, *_OF_ANY_SELECTION),
    ProjectionPresentation: (
        projection.EigenfacesPage,
        projection.AxesPage,
        maps.MapPage,
        projection.SpectrumPage,
        projection.ReconstructionPage,
        projection.ApproximationPage,
    ),
    EmbeddingPresentation: (maps.MapPage, maps.RebuiltPage),
    ComparisonPresentation: (comparison.CurvesPage, comparison.RanksPage),
}


def pages_for(run: Run) -> list[type[Page]]:
    return [page for page in PAGES[type(present(run))] if page.applies(run)]
