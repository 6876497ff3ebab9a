"""What rankings and paths share."""

import json
from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from featurelens.base.progress import Progress
from featurelens.base.words import listing
from featurelens.methods.selector import Selector
from featurelens.models import MODELS
from featurelens.presenting import plain_words, procedure
from featurelens.presenting.blocks import MOST_ROWS, Block, Paragraph, Table, section
from featurelens.presenting.cells import short_names
from featurelens.presenting.charts import features, performance, study
from featurelens.presenting.charts.axes import BARS_SHOWN, first_bars
from featurelens.presenting.charts.kinds import Bars, Chart
from featurelens.presenting.charts.performance import Threshold, at_usual
from featurelens.presenting.charts.selection import criteria, stability_bars, trace
from featurelens.presenting.charts.workings import WORKINGS
from featurelens.presenting.effects import Effects
from featurelens.presenting.exportable import Exportable, Refitted, Script, Sheet, Text, View
from featurelens.presenting.performance import performance_blocks
from featurelens.presenting.presentation import Additions, Cite, Presentation
from featurelens.presenting.tables import readable
from featurelens.presenting.units import has_logged_target
from featurelens.presenting.verdicts import on_selection
from featurelens.presenting.verdicts.headline import Headline, all_features
from featurelens.runs.held_out import has_held_out, held_out, prediction_table
from featurelens.runs.predictions import Predictions
from featurelens.runs.stability import frequencies
from featurelens.runs.substitutes import MOST_CHOSEN, substitutes
from featurelens.scoring.measures import Measure

MOST_IN_STABILITY = 100
FEWEST_IN_REPORT = 15  # rows of a table, and bars
SEEN_ROWS = "These figures show the rows that chose the features, so they may look more telling than new rows would."


@dataclass(frozen=True, eq=False)
class SelectionPresentation(Presentation):
    """`threshold` is one that the user moved."""

    noun: ClassVar[str]
    threshold: Threshold | None = None

    @abstractmethod
    def bars(self) -> Bars:
        """A bar for each feature or step."""

    @abstractmethod
    def _measures(self) -> dict[str, Measure]:
        """What the columns of scores in its table hold."""

    def headline(self) -> Headline:
        return on_selection.headline(self.run, self.threshold)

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
        return [self.bars(), *self._course(), *self._stability(), *self._closer_look(), *effects, *self._performance()]

    def answer(self) -> list[Block]:
        run, score = self.run, on_selection.honest_score(self.run)
        blocks = [*super().answer(), *plain_words.naming(self.selected())]
        if score is None or run.nested is None:
            return [*blocks, Paragraph(self.headline().detail)]
        if self.selected() and (predictions := held_out(run, self.progress)):
            blocks.append(Paragraph(plain_words.in_practice(predictions, score.measure.name, self.threshold)))
        everything, nothing = (score.text(each.mean()) for each in (run.nested.all_features, run.nested.no_features))
        noun = score.measure.noun + at_usual(score.measure.name, self.threshold)
        model = (
            f"Model: {MODELS[run.scoring.model].title}. "
            f"With {all_features(run)} features its {noun} is {everything}, and with none {nothing}."
        )
        measures = [curve.measure for curve in (run.nested.curve, run.nested.companion) if curve]
        return [*blocks, Paragraph(model), plain_words.how_to_read(*measures)]

    def caveats(self) -> list[str]:
        run, score = self.run, on_selection.honest_score(self.run)
        if score is None or run.nested is None:
            return []
        notes = on_selection.caveats(run, run.nested, score)
        if score.beats_chance and on_selection.is_one_of_many(run) and not on_selection.is_own_list(run):
            notes.append("Other rows would give a mostly different list, so this is one of many that would do.")
        if self.threshold:
            notes.append("The threshold was moved after the features were chosen: the search used the usual one.")
            notes.append(on_selection.MOVED_THRESHOLD)
        return notes

    def findings(self, additions: Additions) -> list[Block]:
        rows = min(max(len(self.selected()) + 5, FEWEST_IN_REPORT), MOST_ROWS)
        frame = self._table_for_report()
        table = Table.of(frame, " ".join([self.table_caption(), *plain_words.column_meanings(frame.columns)]), rows)
        choice: list[Block] = [self._bars_for_report(rows), *self._course(), table]
        if not self.selected():
            return section("What was tried", *choice)
        predictions, logged = held_out(self.run, self.progress), has_logged_target(self.run.data)
        scores = performance_blocks([predictions], additions.threshold, logged) if predictions else []
        return [
            *section("The features and their effects", *self._effects_in_full()),
            *section("Performance", *scores),
            *additions.new_rows,
            *section("Stability", Paragraph(self.stability()), *(first_bars(bars, rows) for bars in self._stability())),
            *section("How the features were chosen", *choice),
            *section("A closer look", Paragraph(SEEN_ROWS, "soft"), *self._closer_look()),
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
        progress = progress or self.progress
        swaps = substitutes(data, chosen, self.run.resolved.allowed(data), self.run.scoring, progress)[: len(shown)]
        table = pd.DataFrame({"feature": data.names(shown), **self._chosen_in(list(shown))})
        table["substitutes"] = [", ".join(data.features[feature] for feature, _ in each.found) for each in swaps]
        table["tried"] = [each.tried for each in swaps]
        if 0 < len(chosen) <= MOST_CHOSEN:
            table["clear_loss"] = pd.Series(Effects(self.run, progress).clear_losses(), dtype="boolean")
        return table

    def readable_substitutes(self) -> pd.DataFrame:
        """Where a feature has none, it says how far that was looked into."""
        table = self.stability_table()
        texts = [
            _substitutes_text(row["substitutes"], row["tried"], row.get("clear_loss"))
            for row in table.to_dict("records")
        ]
        return pd.DataFrame({"Chosen feature": short_names(table["feature"].tolist()), "Substitutes": texts})

    def _warnings(self) -> list[str]:
        return [warning] if self.effects and (warning := self.effects.repetition()) else []

    def _table_for_report(self) -> pd.DataFrame:
        return self.readable_table()

    def _bars_for_report(self, rows: int) -> Bars:
        return self.bars()

    def _effects_in_full(self) -> list[Block | None]:
        if (effects := self.effects) is None:
            return []
        # With more classes each has its own weights, which soon outgrow a page.
        weights = effects.coefficient_chart()
        if weights and len(self.run.data.classes) > 2 and len(weights.bars) > BARS_SHOWN:
            weights = None
        return [effects.extremes(), Paragraph(effects.warning()), effects.together(), weights, effects.loss_chart()]

    def _course(self) -> list[Chart]:
        """What else shows how the method came to its list."""
        run, scores = self.run, trace(self.run)
        workings = WORKINGS[run.method.id()][1](run, self.progress) if run.method.id() in WORKINGS else None
        return [chart for chart in (scores if scores.layers else None, criteria(run), workings) if chart]

    def _stability(self) -> list[Bars]:
        return [stability_bars(self.run)] if any(self.run.reruns) else []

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


def at_threshold(presentation: Presentation, threshold: Threshold | None) -> Presentation:
    """Only a selection makes calls."""
    if isinstance(presentation, SelectionPresentation):
        return replace(presentation, threshold=threshold)
    return presentation


def _substitutes_text(found: str, tried: int, clear_loss: bool | None) -> str:
    """Substitutes alone would imply that the feature is needed."""
    if clear_loss is False:
        return f"no clear loss without it; alike: {found}" if found else "no clear loss without it"
    if found:
        return found
    return f"none of the {tried} tried" if tried else "none tried"


def _json(names: list[str]) -> str:
    return json.dumps(names, ensure_ascii=False, indent=1) + "\n"
