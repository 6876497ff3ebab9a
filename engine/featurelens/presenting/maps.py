"""What projections and embeddings share."""

from functools import partial
from typing import Any

import pandas as pd

from featurelens.base.words import count
from featurelens.methods.reductions.shared.maps import Map
from featurelens.presenting.charts import space
from featurelens.presenting.charts.apart import apart_table
from featurelens.presenting.charts.coloring import Coloring, by_column
from featurelens.presenting.charts.kinds import Chart
from featurelens.presenting.charts.maps import Look, map_plot
from featurelens.presenting.exportable import Exportable, Sheet, View
from featurelens.presenting.named_groups import group_columns, groups_table
from featurelens.presenting.presentation import Cite, Presentation
from featurelens.presenting.procedure import what_was_applied
from featurelens.runs.records import MapQuality


class MapPresentation(Presentation):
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

    def coloring(self) -> Coloring:
        return by_column(self.run.source, self.run.data.target)

    def _quality_in_words(self, quality: MapQuality) -> tuple[str, str, str]:
        """A clause on the neighbours kept, a sentence on trustworthiness, and the brief of the headline."""
        sample = f", judged on {len(quality.rows):,} rows" if len(quality.rows) < self.run.data.n_rows else ""
        return (
            f"keeps {quality.neighbors_kept:.0%} of each row's {quality.neighbors} nearest neighbours",
            f"Trustworthiness {quality.trustworthiness:.3f}{sample}.",
            f"{quality.neighbors_kept:.0%} of neighbours kept",
        )


def dimensions(number: int) -> list[str]:
    """The names of the columns that hold coordinates."""
    return [f"dim{position + 1}" for position in range(number)]
