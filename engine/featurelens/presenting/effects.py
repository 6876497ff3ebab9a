"""What a selection's features do, as charts and tables. Each part is worked out when it is first asked for."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.base.words import count, shorten
from featurelens.models import LINEAR_MODELS
from featurelens.presenting.blocks import Table
from featurelens.presenting.cells import short_names
from featurelens.presenting.charts import effects
from featurelens.presenting.charts.axes import grid
from featurelens.presenting.charts.kinds import Bars, Chart, Grid, Plot
from featurelens.presenting.tables import readable
from featurelens.presenting.units import feature_label, has_logged_target, in_target_units
from featurelens.runs.coefficients import coefficients
from featurelens.runs.effects import ChosenModel, Effect, losses_without, repeats
from featurelens.runs.running import Run
from featurelens.scoring.measures import standard_error

MOST_IN_FIGURE, MOST_IN_TABLE = 12, 200
MUTED_AMONG = 6
MOST_COEFFICIENTS = 1000  # features


class Effects:
    """Of a run that chose at least one feature."""

    def __init__(self, run: Run, progress: Progress) -> None:
        self.features, self.names = run.selection.selected, run.selected_names
        self.is_linear = run.scoring.model in LINEAR_MODELS and len(self.features) <= MOST_COEFFICIENTS
        self._data, self._scoring, self._progress = run.data, run.scoring, progress
        self._found: dict[int, Effect] = {}

    def is_of(self, run: Run) -> bool:
        """Whether the run still has these features and this model."""
        return run.data is self._data and (run.selection.selected, run.scoring) == (self.features, self._scoring)

    def charts(self) -> list[Chart]:
        return [chart for chart in (self.together(), self.coefficient_chart(), self.loss_chart()) if chart]

    def together(self) -> Grid:
        """The charts of the first features, as one figure."""
        shown = [effects.effect_chart(self._model.data, at, self._effect(at)) for at in self._first]
        which = "each chosen feature" if len(shown) == len(self.features) else f"the first {len(shown)} chosen features"
        title = f"{shorten(str(self._data.target), 36)} by {which}"
        return grid(shown, 2, name="effects", title=title, legend=effects.LEGEND)

    def each(self, places: Sequence[int], label: int | None = None) -> list[Plot | Bars]:
        """The charts of some of the chosen features, by their places in the list."""
        charts = [effects.effect_chart(self._model.data, at, self._effect(at), label) for at in places]
        titles = short_names([self.names[at] for at in places])
        return [replace(chart, title=title) for chart, title in zip(charts, titles, strict=True)]

    def extremes(self) -> Table:
        """The gist of each chart in the figure."""
        data = self._model.data
        found = [effects.extremes(data, at, self._effect(at)) for at in self._first]
        table = pd.DataFrame(found, columns=["Feature", "Class", "Lowest", "at", "Highest", "at"])
        about = "The share of rows in the class that a feature moves most"
        if len(data.classes) <= 2:
            table, outcome = table.drop(columns="Class"), found[0].outcome
            about = f"The share of rows with {data.target} = {outcome}" if data.classes else outcome
        caption = f"{about}, at the values of each feature where it is lowest and highest."
        return Table.of(table, f"{caption} A feature that predicts need not be a cause.")

    def table(self) -> pd.DataFrame:
        """The figures behind each feature's chart."""
        data, parts = self._model.data, []
        labels = [data.rarer_class] if len(data.classes) == 2 else range(max(len(data.classes), 1))
        for place, name in enumerate(self.names[:MOST_IN_TABLE]):
            effect = self._effect(place)
            figures = dict(
                zip(("observed", "low", "high", "model"), in_target_units(data, effect.figures), strict=True)
            )
            for label in labels:
                part = pd.DataFrame({"feature": name, "values": effect.groups.names, "rows": effect.rows})
                part["class" if data.classes else "target"] = data.classes[label] if data.classes else data.target
                parts.append(part.assign(**{column: values[label] for column, values in figures.items()}))
        return pd.concat(parts, ignore_index=True)

    def coefficient_chart(self) -> Bars | None:
        if not self.is_linear:
            return None
        return effects.coefficient_chart(self._coefficients, self._data, self._as_ratios)

    def coefficient_table(self) -> pd.DataFrame:
        """For one unit of each column."""
        table = self._coefficients.drop(columns="spread")
        if not self._as_ratios:
            return table
        ratio, low, high = effects.ratios(table[["coefficient", "low", "high"]].to_numpy().T)
        name = "odds ratio" if self._data.classes else "factor"
        return table.drop(columns=["low", "high"]).assign(**{name: ratio, "low": low, "high": high})

    def readable_coefficients(self) -> pd.DataFrame:
        """Without what is the same in every row, or said twice."""
        table = self.coefficient_table()
        needless = ["against", "coefficient"] if "odds ratio" in table else []
        if "class" in table and table["class"].nunique() == 1:
            needless.append("class")
        if not table["reference"].astype(bool).any():
            needless.append("reference")
        return readable(table.drop(columns=needless))

    def loss_chart(self) -> Bars | None:
        return None if self._losses is None else effects.loss_chart(self.names, self._losses, self._scoring.measure)

    def clear_losses(self) -> np.ndarray:
        """For each of the first features, whether the score is clearly worse without it."""
        return np.zeros(0, bool) if self._losses is None else effects.are_clear(self._losses)

    def loss_table(self) -> pd.DataFrame:
        losses = np.zeros((0, 1)) if self._losses is None else self._losses
        names = self.names[: len(losses)]
        return pd.DataFrame({"feature": names, "score lost": losses.mean(axis=1), "se": standard_error(losses)})

    def warning(self) -> str:
        """For a reader of the charts. It fits the model, as they do."""
        if len(self.features) > 1 and self._are_muted():
            return "These features stand in for one another, so changing any one alone moves the model little."
        return self.repetition()

    def repetition(self) -> str:
        """Where chosen features repeat each other. It fits nothing."""
        if not (pairs := repeats(self._data, self.features)):
            return ""
        first, second = self._data.names(pairs[0][:2])
        more = f", as do {count(len(pairs) - 1, 'more pair')}" if len(pairs) > 1 else ""
        return (
            f"{first} and {second} repeat each other (correlation {pairs[0][2]:.2f}){more}: "
            "their effects cannot be told apart."
        )

    def _are_muted(self) -> bool:
        """Most of the first features, which are the strongest."""
        muted = [self._effect(place).is_muted for place in self._first[:MUTED_AMONG]]
        return 2 * sum(muted) > len(muted)

    def _effect(self, place: int) -> Effect:
        if place not in self._found:
            self._found[place] = self._model.effect(place, self._progress)
        return self._found[place]

    @property
    def _first(self) -> range:
        return range(min(len(self.features), MOST_IN_FIGURE))

    @property
    def _as_ratios(self) -> bool:
        return bool(self._data.classes) or has_logged_target(self._data)

    @cached_property
    def _model(self) -> ChosenModel:
        return ChosenModel.fit(self._data, self.features, self._scoring, self._progress)

    @cached_property
    def _coefficients(self) -> pd.DataFrame:
        data, table = self._model.data, coefficients(self._model, self._progress)
        labels = {name: feature_label(data, place) for place, name in enumerate(data.features)}
        return table.assign(term=[labels.get(term, term) for term in table["term"]])

    @cached_property
    def _losses(self) -> np.ndarray | None:
        try:
            return losses_without(self._data, self.features, self._scoring, self._progress)
        except InputError:  # there are too few groups for folds, which the run's notes say
            return None
