"""What rankings and paths share."""

import json
from abc import abstractmethod
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from featurelens.base.progress import Progress
from featurelens.base.words import listing
from featurelens.methods.selector import Selector
from featurelens.presenting import procedure
from featurelens.presenting.blocks import Block, Paragraph, Table, section
from featurelens.presenting.charts import features, performance, study
from featurelens.presenting.charts.kinds import Bars, Chart
from featurelens.presenting.charts.selection import criteria, stability_bars, trace
from featurelens.presenting.charts.workings import WORKINGS
from featurelens.presenting.effects import Effects
from featurelens.presenting.exportable import Exportable, Refitted, Script, Sheet, Text, View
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
MOST_NAMED = 200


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

    @abstractmethod
    def table_caption(self) -> str:
        """What a reader of its table must know."""

    def charts(self) -> list[Chart]:
        effects = self.effects.charts() if self.effects else []
        return [*self._choice(), *self._stability(), *self._closer_look(), *effects, *self._performance()]

    def answer(self) -> list[Block]:
        names, nested = self.selected(), self.run.nested
        headline, detail = super().answer()
        chosen = f"The {'feature is' if len(names) == 1 else 'features are'} {listing(names, MOST_NAMED)}."
        blocks = [headline, Paragraph(chosen if names else "No feature was chosen."), detail]
        if nested and nested.complete:
            measures = [curve.measure for curve in (nested.curve, nested.companion) if curve]
            blocks.append(Paragraph(procedure.how_to_read(*measures), "soft"))
        return blocks

    def findings(self) -> list[Block]:
        predictions = held_out(self.run, self.progress)
        metrics = Table.of(performance.metric_table([predictions]), "With 95% intervals.") if predictions else None
        steps = Table.of(self.readable_table(), self.table_caption())
        return [
            *section("The features and their effects", *self._effects_in_full()),
            *section("Performance", metrics, *self._performance()),
            *section("Stability", Paragraph(self.stability()), *self._stability()),
            *section("How the features were chosen", *self._choice(), steps),
            *section("A closer look", *self._closer_look()),
        ]

    @cached_property
    def effects(self) -> Effects | None:
        return Effects(self.run, self.progress) if self.selected() else None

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
        found += [Refitted("data", *table) for table in self._refitted()]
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

    def stability_table(self, progress: Progress | None = None) -> pd.DataFrame:
        """The first of the chosen features, each with how often it was chosen and what could stand in for it."""
        data, chosen = self.run.data, self.run.selection.selected
        shown = chosen[:MOST_IN_STABILITY]
        assert isinstance(self.run.resolved, Selector)
        found = substitutes(data, chosen, self.run.resolved.allowed(data), self.run.scoring, progress or self.progress)
        stand_ins = [", ".join(data.features[feature] for feature, _ in each) for each in found[: len(shown)]]
        return pd.DataFrame({"feature": data.names(shown), **self._chosen_in(list(shown)), "substitutes": stand_ins})

    def _warnings(self) -> list[str]:
        return [warning] if self.effects and (warning := self.effects.warning()) else []

    def _effects_in_full(self) -> list[Block | None]:
        if (effects := self.effects) is None:
            return []
        extremes, about = effects.extremes(), "The outcome"
        if extremes["Outcome"].nunique() == 1:
            about = extremes.pop("Outcome").iloc[0]
        blocks: list[Block | None] = [
            Table.of(extremes, f"{about}, as observed, small groups aside. An association need not be a cause."),
            Paragraph(effects.warning()),
            *effects.charts(),
        ]
        if effects.is_linear:
            caption = "For one unit of each column. These rows also chose the features, which flatters the figures."
            blocks.append(Table.of(effects.readable_coefficients(), caption))
        return blocks

    def _choice(self) -> list[Chart]:
        run, scores = self.run, trace(self.run)
        workings = WORKINGS[run.method.id()][1](run, self.progress) if run.method.id() in WORKINGS else None
        return [chart for chart in (self.bars(), scores if scores.layers else None, criteria(run), workings) if chart]

    def _stability(self) -> list[Chart]:
        return [stability_bars(self.run)] if self.run.reruns else []

    def _performance(self) -> list[Chart]:
        predictions = held_out(self.run, self.progress)
        return performance.charts([predictions]) if predictions else []

    def _closer_look(self) -> list[Chart]:
        run, ranked = self.run, self.run.selection.ranked
        charts: list[Chart] = []
        if ranked:
            charts.append(features.distribution(run.data, ranked[0]))
        if len(ranked) > 1:
            charts.append(features.heat_map(run.data, ranked))
        if run.data.image_shape:
            charts.append(features.pixel_maps(run))
        return charts + study.charts(run)

    def _refitted(self) -> Iterator[tuple[str, str, Callable[[Progress], pd.DataFrame]]]:
        """The title, file and maker of each table for which models are fitted again."""
        run = self.run

        def of_effects(table: Callable[[Effects], pd.DataFrame]) -> Callable[[Progress], pd.DataFrame]:
            return lambda progress: table(Effects(run, progress))

        if run.nested:
            yield "Stability and substitutes (CSV)", "stability.csv", self.stability_table
        if self.effects:
            yield "Effects (CSV)", "effects.csv", of_effects(Effects.table)
            yield "Score lost without each feature (CSV)", "without.csv", of_effects(Effects.loss_table)
        if self.effects and self.effects.is_linear:
            yield "Coefficients (CSV)", "coefficients.csv", of_effects(Effects.coefficient_table)
        if has_held_out(run):
            yield "Predictions for unseen rows (CSV)", "held-out.csv", self._predictions
            yield "Every metric (CSV)", "metrics.csv", self._metrics

    def _held_out(self, progress: Progress) -> Predictions:
        predictions = held_out(self.run, progress)
        assert predictions is not None
        return predictions

    def _predictions(self, progress: Progress) -> pd.DataFrame:
        return prediction_table(self.run, self._held_out(progress))

    def _metrics(self, progress: Progress) -> pd.DataFrame:
        rows = [(metric, *score) for metric, score in self._held_out(progress).scores.items()]
        return pd.DataFrame(rows, columns=["metric", "score", "low", "high"])

    def _chosen_in(self, features: list[int] | np.ndarray) -> dict[str, np.ndarray]:
        """A column with the share of reruns that chose each feature, once there are any; -1 stands for no feature."""
        if not self.run.reruns:
            return {}
        return {"stability": np.append(frequencies(self.run.reruns, self.run.data.n_features), np.nan)[features]}


def _json(names: list[str]) -> str:
    return json.dumps(names, ensure_ascii=False, indent=1) + "\n"
