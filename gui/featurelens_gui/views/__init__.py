"""The pages that show each kind of result."""

from featurelens.methods.reductions.shared.maps import Map
from featurelens.runs.records import Comparison
from featurelens.runs.running import Run
from featurelens.scoring.selections import Selection
from featurelens_gui.views import comparison, features, maps, projection, selection
from featurelens_gui.views.page import Page

PAGES: dict[type, tuple[type[Page], ...]] = {
    Selection: (
        selection.PathPage,
        selection.RankingPage,
        selection.CriterionPage,
        features.PixelsPage,
        features.FeaturesPage,
        features.CorrelationsPage,
        selection.StabilityPage,
    ),
    Map: (
        projection.EigenfacesPage,
        projection.AxesPage,
        maps.MapPage,
        maps.RebuiltPage,
        projection.SpectrumPage,
        projection.ReconstructionPage,
        projection.ApproximationPage,
    ),
    Comparison: (comparison.CurvesPage, comparison.RanksPage),
}


def pages_for(run: Run) -> list[type[Page]]:
    return [
        page for kind, pages in PAGES.items() if isinstance(run.result, kind) for page in pages if page.applies(run)
    ]
