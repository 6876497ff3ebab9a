"""A run that scored every feature."""

from dataclasses import replace

import numpy as np
import pandas as pd

from featurelens.presenting.charts.axes import first_bars
from featurelens.presenting.charts.kinds import Bars
from featurelens.presenting.charts.selection import ranking_bars
from featurelens.presenting.selection import SelectionPresentation
from featurelens.presenting.verdicts.on_selection import is_own_list
from featurelens.scoring.measures import Measure
from featurelens.scoring.selections import Ranking


class RankingPresentation(SelectionPresentation):
    noun = "ranking"

    def bars(self) -> Bars:
        return ranking_bars(self.run)

    @property
    def ranking(self) -> Ranking:
        assert isinstance(self.run.result, Ranking)
        return self.run.result

    def table_caption(self) -> str:
        return f"The features, ranked by {self.ranking.measure.noun}."

    def _bars_for_report(self, rows: int) -> Bars:
        bars = first_bars(self.bars(), rows)
        return bars if is_own_list(self.run) else replace(bars, title="Features, best first")

    def best_first(self) -> pd.DataFrame:
        table = self.table()
        return table.drop(columns="sign") if {"sign", "r"} <= set(table) and table["r"].notna().all() else table

    def _measures(self) -> dict[str, Measure]:
        return dict.fromkeys(("score", "se"), self.ranking.measure)

    def table(self) -> pd.DataFrame:
        ranking = self.ranking
        order, scores = ranking.order, {"score": ranking.scores}
        if ranking.errors is not None:
            scores["se"] = ranking.errors
        return pd.DataFrame(
            {
                "rank": np.arange(1, len(order) + 1),
                "feature": self.run.data.names(order),
                **{name: values[order] for name, values in (scores | ranking.details).items()},
                **self._chosen_in(order),
            }
        )
