"""A run that made a non-linear map."""

from typing import Any

import numpy as np

from featurelens.base.words import count
from featurelens.methods.reductions.shared.maps import Embedding
from featurelens.presenting.charts.kinds import Chart
from featurelens.presenting.charts.maps import loss_plot, rebuilt_gallery
from featurelens.presenting.exportable import Animation, Exportable, View
from featurelens.presenting.maps import MapPresentation
from featurelens.presenting.verdicts.headline import Headline


class EmbeddingPresentation(MapPresentation):
    second_heading = "How the map was made"

    @property
    def embedding(self) -> Embedding:
        assert isinstance(self.run.result, Embedding)
        return self.run.result

    def headline(self) -> Headline:
        rows = count(self.run.data.n_rows, self.row_noun)
        if self.run.quality is None:
            return Headline(f"A map of {rows}", self._loss_reached())
        kept, trust, brief = self._quality_in_words(self.run.quality)
        return Headline(f"The map of {rows} {kept}", f"{self._loss_reached()} {trust}".strip(), brief)

    def caveats(self) -> list[str]:
        return ["The map is not linear, so the gaps between groups and their sizes can mislead."]

    def summary(self) -> dict[str, Any]:
        return super().summary() | {name: float(value) for name, value in self.embedding.figures.items()}

    def charts(self) -> list[Chart]:
        charts = super().charts()
        if self.embedding.history:
            charts.append(loss_plot(self.embedding.history))
        if self.embedding.reconstructions:
            charts.append(rebuilt_gallery(self.run, self.embedding.reconstructions))
        return charts

    def exportables(self, view: View) -> list[Exportable]:
        found = super().exportables(view)
        if self.embedding.history:
            found.append(Animation("animation", "Animation (GIF)", "animation.gif", "gif", view))
            found.append(Animation("animation", "Animation (WebP)", "animation.webp", "webp", view))
        return found

    def _loss_reached(self) -> str:
        history = self.embedding.history
        if history is None or not history.loss_iterations:
            return ""
        name, losses = list(history.losses.items())[-1]
        which = f" ({name.lower()})" if len(history.losses) > 1 else ""
        # Training may have gone on past the best iteration, which is the one that the map shows.
        at = min(int(np.searchsorted(history.loss_iterations, history.iterations[-1])), len(losses) - 1)
        value = f"{history.measure.noun} {history.measure.text(losses[at])}{which}"
        return f"After {count(history.iterations[-1], history.unit.lower())}: {value}."
