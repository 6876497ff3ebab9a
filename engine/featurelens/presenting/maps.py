"""What projections and embeddings share."""

from functools import partial
from typing import Any, ClassVar

import pandas as pd

from featurelens.base.words import count
from featurelens.methods.reductions.shared.maps import Map
from featurelens.presenting.blocks import Block, Paragraph, section
from featurelens.presenting.charts import space
from featurelens.presenting.charts.apart import apart_table
from featurelens.presenting.charts.axes import first_bars
from featurelens.presenting.charts.coloring import Coloring, by_column
from featurelens.presenting.charts.kinds import Bars, Chart
from featurelens.presenting.charts.maps import Look, map_plot
from featurelens.presenting.exportable import Exportable, Sheet, View
from featurelens.presenting.named_groups import group_columns, groups_table
from featurelens.presenting.presentation import Additions, Cite, Presentation
from featurelens.presenting.procedure import what_was_applied
from featurelens.runs.records import MapQuality

LOADINGS_IN_REPORT = 15
HOW_TO_READ = (
    "A row's neighbours are the rows most like it in the data. Trustworthiness says whether rows that are close on the "
    "map really are alike: 1 is perfect, and about 0.5 is chance."
)


class MapPresentation(Presentation):
    second_heading: ClassVar[str]  # the report's heading over the charts that follow the map

    def summary(self) -> dict[str, Any]:
        if (quality := self.run.quality) is None:
            return {"neighbors_kept": None, "trustworthiness": None}
        return {"neighbors_kept": quality.neighbors_kept, "trustworthiness": float(quality.trustworthiness)}

    def table(self) -> pd.DataFrame:
        result, source = self.run.result, self.run.source
        assert isinstance(result, Map)
        coordinates = pd.DataFrame(result.coordinates, columns=dimensions(result.coordinates.shape[1]))
        return pd.concat([pd.DataFrame({"id": source.ids, "label": source.targets}), coordinates], axis=1)

    def charts(self) -> list[Chart]:
        run, coloring = self.run, self.coloring()
        charts: list[Chart] = [map_plot(run, coloring, Look())]
        if space.shown_unasked(run) and (dimensions := space.first_dimensions(run)):
            charts.append(space.space(run, dimensions, coloring, Look()))
        return charts

    def answer(self) -> list[Block]:
        meaning = Paragraph(HOW_TO_READ, "soft") if self.run.quality else None
        return [block for block in (*super().answer(), Paragraph(self.headline().detail), meaning) if block]

    def findings(self, additions: Additions) -> list[Block]:
        target, charts = self.run.data.target, self.charts()
        maps = [chart for chart in charts if chart.name in ("map", "space")]
        colors = Paragraph(f"The colours show {target}, which played no part in making it.") if target else None
        rest = [
            first_bars(chart, LOADINGS_IN_REPORT) if isinstance(chart, Bars) else chart for chart in charts[len(maps) :]
        ]
        return [*section("The map", colors, *maps), *additions.new_rows, *section(self.second_heading, *rest)]

    def exportables(self, view: View) -> list[Exportable]:
        source = self.run.source
        found: list[Exportable] = [Sheet("data", "Coordinates (CSV)", "coordinates.csv", self.table)]
        if (inside := view.look.selected) is not None:
            rows = source.rows[inside]
            found.append(
                Sheet("data", "Selected rows (CSV)", "selected-rows.csv", lambda: source.contents.frame.iloc[rows])
            )
            if not inside.all():
                table = partial(apart_table, self.run.data, inside)
                found.append(Sheet("data", "What sets the selection apart (CSV)", "selection-features.csv", table))
        if group_columns(source.contents):
            found.append(Sheet("data", "Named groups (CSV)", "groups.csv", partial(groups_table, source)))
        return found

    def procedure(self, cite: Cite) -> list[str]:
        sentences = [what_was_applied([self.run.resolved], self.run.data, cite)]
        if quality := self.run.quality:
            sentences.append(
                f"Labels played no part in the fit. The map was judged by the {quality.neighbors} nearest neighbours "
                f"of {count(len(quality.rows), 'row')}."
            )
        return sentences

    @property
    def row_noun(self) -> str:
        return "image" if self.run.data.image_shape else "row"

    def coloring(self) -> Coloring:
        return by_column(self.run.source, self.run.data.target)

    def _quality_in_words(self, quality: MapQuality) -> tuple[str, str, str]:
        """A clause on the neighbours kept, a sentence on trustworthiness, and the brief of the headline."""
        judged = len(quality.rows)
        sample = f", judged on {count(judged, self.row_noun)}" if judged < self.run.data.n_rows else ""
        return (
            f"keeps {quality.neighbors_kept:.0%} of each {self.row_noun}'s {quality.neighbors} nearest neighbours",
            f"Trustworthiness {quality.trustworthiness:.3f}{sample}.",
            f"{quality.neighbors_kept:.0%} of neighbours kept",
        )


def dimensions(number: int) -> list[str]:
    """The names of the columns that hold coordinates."""
    return [f"dim{position + 1}" for position in range(number)]
