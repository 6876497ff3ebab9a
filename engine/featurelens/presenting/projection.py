"""A run that made a linear map."""

from typing import Any

import numpy as np
import pandas as pd

from featurelens.methods.reductions.shared.maps import Projection
from featurelens.presenting.annotations import annotations, depth
from featurelens.presenting.blocks import Block, Paragraph
from featurelens.presenting.charts import projection as plots
from featurelens.presenting.charts.following import Following, following
from featurelens.presenting.charts.kinds import Chart
from featurelens.presenting.exportable import Exportable, Pictures, Sheet, View
from featurelens.presenting.maps import MapPresentation, dimensions
from featurelens.presenting.verdicts.headline import Headline


class ProjectionPresentation(MapPresentation):
    second_heading = "The components"

    @property
    def projection(self) -> Projection:
        assert isinstance(self.run.result, Projection)
        return self.run.result

    def headline(self) -> Headline:
        held = self.projection.shares.cumsum()
        text = f"1 component holds {held[0]:.1%} of the variance"
        if len(held) > 2:
            text = f"2 components hold {held[1]:.1%} of the variance"
            if held[1] < 0.95 <= held[-1]:
                text += f"; {np.searchsorted(held, 0.95) + 1:,} reach 95%"
        if self.run.quality is None:
            return Headline(text)
        kept, trust, brief = self._quality_in_words(self.run.quality)
        return Headline(text, f"The map of the first two {kept}. {trust}", brief)

    def summary(self) -> dict[str, Any]:
        projection, figures = self.projection, super().summary()
        figures["explained_variance_ratio"] = projection.explained_variance_ratio.tolist()
        figures["spectrum"] = projection.spectrum.tolist()
        figures["cumulative_share"] = projection.shares.cumsum().tolist()
        if curve := projection.rank_scores:
            points = zip(curve.sizes.tolist(), curve.mean.tolist(), curve.se.tolist(), strict=True)
            figures["rank_scores"] = [{"k": k, "score": score, "se": se} for k, score, se in points]
        return figures

    def answer(self) -> list[Block]:
        headline, *rest = super().answer()
        followed = self.following()
        return [headline, Paragraph(followed.in_words()), *rest] if followed else [headline, *rest]

    def charts(self) -> list[Chart]:
        run, projection, rank = self.run, self.projection, plots.default_rank(self.run)
        charts = [*super().charts(), plots.spectrum_plot(projection, rank)]
        if followed := self.following():
            charts.append(followed)
        if axes := plots.axes_plot(projection, self.coloring()):
            charts.append(axes)
        if projection.rank_scores:
            charts.append(plots.rank_plot(projection.rank_scores))
        if plots.has_images(run):
            rows = plots.default_rows(run.data.n_rows)
            charts += [plots.eigenimages(run), plots.reconstructions(run, rows, rank)]
            return [*charts, plots.rising_ranks(run, rows[0])]
        return [*charts, *(plots.loading_bars(projection, component) for component in range(rank))]

    def exportables(self, view: View) -> list[Exportable]:
        found = super().exportables(view)
        found.append(Sheet("data", "Loadings (CSV)", "loadings.csv", self.loadings))
        found.append(Sheet("data", "Spectrum (CSV)", "spectrum.csv", self.spectrum))
        if plots.has_images(self.run):
            found.append(Pictures("data", "Eigenfaces as image files", "eigenfaces", self._eigenfaces))
        return found

    def following(self) -> Following | None:
        """None where there is only the target, which the map's own colours show."""
        found = annotations(self.run.source)
        if sizes := depth(self.run.source):
            found.append(sizes)
        if all(each.name == self.run.source.data.target for each in found):
            return None
        return following(self.projection, found)

    def loadings(self) -> pd.DataFrame:
        projection = self.projection
        weights = pd.DataFrame(projection.loadings.T, columns=dimensions(len(projection.loadings)))
        return pd.concat([pd.DataFrame({"feature": projection.columns}), weights], axis=1)

    def spectrum(self) -> pd.DataFrame:
        projection, shares = self.projection, self.projection.shares
        values = {projection.measure.name: projection.spectrum, "share": shares, "cumulative_share": shares.cumsum()}
        return pd.DataFrame({"component": np.arange(1, len(shares) + 1), **values})

    def approximation(self, k: int, rows: int) -> pd.DataFrame:
        """The first rows of the data as its first k components rebuild them."""
        first = np.arange(min(rows, self.run.data.n_rows))
        return pd.DataFrame(self.projection.reconstruct(first, k), columns=self.projection.columns)

    def _eigenfaces(self) -> dict[str, np.ndarray]:
        mean, *axes = plots.eigenimages(self.run).images
        return {"mean.png": mean} | {f"eigenface-{number:02}.png": image for number, image in enumerate(axes, 1)}
