"""What rankings and paths share."""

import json
from abc import abstractmethod
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from featurelens.base.progress import Progress
from featurelens.base.words import listing
from featurelens.methods.selector import Selector
from featurelens.presenting import procedure
from featurelens.presenting.charts import features, performance, study
from featurelens.presenting.charts.kinds import Bars, Chart
from featurelens.presenting.charts.selection import criteria, stability_bars, trace
from featurelens.presenting.charts.workings import WORKINGS
from featurelens.presenting.effects import Effects
from featurelens.presenting.exportable import Exportable, Script, Sheet, Text, View
from featurelens.presenting.presentation import Cite, Presentation
from featurelens.presenting.tables import readable
from featurelens.presenting.verdicts import on_selection
from featurelens.presenting.verdicts.headline import Headline
from featurelens.runs.held_out import has_held_out, held_out, prediction_table
from featurelens.runs.predictions import Predictions
from featurelens.runs.stability import frequencies
from featurelens.runs.substitutes import substitutes
from featurelens.scoring.measures import Measure

MOST_IN_STABILITY = 100
WORST_IN_REPORT = 10


class Part(NamedTuple):
    """A titled part of the report. Each table has a caption."""

    title: str
    charts: list[Chart]
    tables: list[pd.DataFrame]
    warnings: list[str]
    captions: list[str]


class SelectionPresentation(Presentation):
    noun: ClassVar[str]

    @abstractmethod
    def bars(self) -> Bars:
        """A bar for each feature or step."""

    @abstractmethod
    def _measures(self) -> dict[str, Measure]:
        """What the columns of scores in its table hold."""

    def headline(self) -> Headline:
        return on_selection.headline(self.run)

    def summary(self) -> dict[str, Any]:
        return on_selection.summary(self.run)

    def stability(self) -> str:
        return on_selection.stability_verdict(self.run)

    def selected(self) -> list[str]:
        return self.run.selected_names

    def printout(self) -> str:
        return "\n".join([f"Selected: {listing(self.selected(), 50) or 'none'}", *self._warnings()])

    def report_tables(self) -> list[pd.DataFrame]:
        return [self.table()]

    def charts(self) -> list[Chart]:
        return [*self.own_charts(), *(chart for part in self.parts(Progress()) for chart in part.charts)]

    def parts(self, progress: Progress) -> list[Part]:
        parts = []
        if self.selected():
            effects = Effects(self.run, progress)
            tables = [effects.coefficient_table()] if effects.is_linear else []
            flattered = ["The coefficients are flattered by selection: these rows also chose the features."]
            parts.append(Part("Effects", effects.charts(), tables, self._warnings(), flattered if tables else []))
        if predictions := held_out(self.run, progress):
            charts, metrics = performance.charts([predictions]), performance.metric_table([predictions])
            worst = prediction_table(self.run, predictions, predictions.worst(WORST_IN_REPORT))
            captions = ["Every metric, with its 95% interval.", "The rows that were predicted worst."]
            parts.append(Part("Performance", charts, [metrics, worst], [], captions))
        return parts

    @cached_property
    def effects(self) -> Effects | None:
        return Effects(self.run, Progress()) if self.selected() else None

    def own_charts(self) -> list[Chart]:
        run, ranked = self.run, self.run.selection.ranked
        charts: list[Chart] = [self.bars()]
        if (scores := trace(run)).layers:
            charts.append(scores)
        if criterion := criteria(run):
            charts.append(criterion)
        if run.method.id() in WORKINGS and (workings := WORKINGS[run.method.id()][1](run, Progress())):
            charts.append(workings)
        if run.reruns:
            charts.append(stability_bars(run))
        if ranked:
            charts.append(features.distribution(run.data, ranked[0]))
        if len(ranked) > 1:
            charts.append(features.heat_map(run.data, ranked))
        if run.data.image_shape:
            charts.append(features.pixel_maps(run))
        return charts + study.charts(run)

    def exportables(self, view: View) -> list[Exportable]:
        names = self.selected()
        found: list[Exportable] = [
            Text("list", "Feature list (text)", "features.txt", lambda: "".join(f"{name}\n" for name in names)),
            Sheet("list", "Feature list (CSV)", "features.csv", lambda: pd.DataFrame({"feature": names}, dtype="str")),
            Text("list", "Feature list (JSON)", "features.json", lambda: _json(names)),
            Sheet("data", f"Full {self.noun} with scores (CSV)", f"{self.noun}.csv", self.table),
            Sheet("data", "Data with the chosen features (CSV)", "selected-data.csv", self.selected_data),
        ]
        found += study.exportables(self.run)
        if self.run.nested:
            found.append(Sheet("data", "Stability and substitutes (CSV)", "stability.csv", self.stability_table))
        if effects := self.effects:
            found.append(Sheet("data", "Effects (CSV)", "effects.csv", effects.table))
            found.append(Sheet("data", "Score lost without each feature (CSV)", "without.csv", effects.loss_table))
        if effects and effects.is_linear:
            found.append(Sheet("data", "Coefficients (CSV)", "coefficients.csv", effects.coefficient_table))
        if has_held_out(self.run):
            found.append(Sheet("data", "Predictions for unseen rows (CSV)", "held-out.csv", self._predictions))
            found.append(Sheet("data", "Every metric (CSV)", "metrics.csv", self._metrics))
        if names:
            found.append(Script("repeat", "Python script", "model.py", self.selected_data))
        return found

    def procedure(self, cite: Cite) -> list[str]:
        run = self.run
        sentences = [procedure.what_was_applied([run.resolved], run.data, cite), procedure.how_it_was_scored(run)]
        if run.verified:
            sentences += procedure.how_it_was_verified(run, cite)
        return sentences

    def best_first(self) -> pd.DataFrame:
        """The main table, with the features that matter most at its top."""
        return self.table()

    def readable_table(self) -> pd.DataFrame:
        """For people. There may be room only for the first columns, so those that matter come early."""
        frame, measures = self.best_first(), self._measures()
        early = ("rank", "k", "feature", "features", *measures, "p_value", "q_value")
        first = [name for name in early if name in frame]
        last = [name for name in ("step",) if name in frame]
        return readable(frame[[*first, *frame.columns.difference(first + last, sort=False), *last]], measures)

    def selected_data(self) -> pd.DataFrame:
        """The user's table cut down to the chosen features, with its ids, groups, times and target."""
        source, names = self.run.source, self.selected()
        if source.data.image_shape:
            chosen = pd.DataFrame(source.data.X[:, list(self.run.selection.selected)], columns=names)
        else:
            chosen = source.contents.frame[names].iloc[source.rows].reset_index(drop=True)
        before = [source.values(name) for role in ("id", "group", "time") for name in source.named(role)]
        return pd.concat([*before, chosen, *map(source.values, source.named("target"))], axis=1)

    def stability_table(self) -> pd.DataFrame:
        """The first of the chosen features, each with how often it was chosen and what could stand in for it."""
        data, chosen = self.run.data, self.run.selection.selected
        shown = chosen[:MOST_IN_STABILITY]
        assert isinstance(self.run.resolved, Selector)
        found = substitutes(data, chosen, self.run.resolved.allowed(data), self.run.scoring, Progress())
        stand_ins = [", ".join(data.features[feature] for feature, _ in each) for each in found[: len(shown)]]
        return pd.DataFrame({"feature": data.names(shown), **self._chosen_in(list(shown)), "substitutes": stand_ins})

    def _warnings(self) -> list[str]:
        return [warning] if self.effects and (warning := self.effects.warning()) else []

    def _held_out(self) -> Predictions:
        predictions = held_out(self.run, Progress())
        assert predictions is not None
        return predictions

    def _predictions(self) -> pd.DataFrame:
        return prediction_table(self.run, self._held_out())

    def _metrics(self) -> pd.DataFrame:
        rows = [(metric, *score) for metric, score in self._held_out().scores.items()]
        return pd.DataFrame(rows, columns=["metric", "score", "low", "high"])

    def _chosen_in(self, features: list[int] | np.ndarray) -> dict[str, np.ndarray]:
        """A column with the share of reruns that chose each feature, once there are any; -1 stands for no feature."""
        if not self.run.reruns:
            return {}
        return {"stability": np.append(frequencies(self.run.reruns, self.run.data.n_features), np.nan)[features]}


def _json(names: list[str]) -> str:
    return json.dumps(names, ensure_ascii=False, indent=1) + "\n"
