"""A run that went through subsets, step by step."""

from dataclasses import replace
from typing import Any

import pandas as pd

from featurelens.presenting.charts.kinds import Bars
from featurelens.presenting.charts.selection import goes_by_model
from featurelens.presenting.charts.steps import scores_lengths, step_bars
from featurelens.presenting.selection import SelectionPresentation
from featurelens.presenting.tables import heading
from featurelens.scoring.measures import Measure, standard_error
from featurelens.scoring.selections import SubsetPath

_MOVES = {"start": "Start", "add": "Added", "remove": "Removed", "keep": "Never removed"}


class PathPresentation(SelectionPresentation):
    noun = "path"

    @property
    def path(self) -> SubsetPath:
        assert isinstance(self.run.result, SubsetPath)
        return self.run.result

    def bars(self) -> Bars:
        return step_bars(self.run)

    def summary(self) -> dict[str, Any]:
        return super().summary() | {"ranked": self.run.data.names(self.path.ranked)}

    def table_caption(self) -> str:
        if not goes_by_model(self.path):
            return "Each step of the search."
        flattered = "They chose the features, so they can be too good."
        if scores_lengths(self.run):
            return f"The scores are of the folds' own lists of each size, not of the features named. {flattered}"
        return f"The scores after each step are the search's own. {flattered}"

    def table(self) -> pd.DataFrame:
        """A row per feature moved; a step that holds a whole subset has one row."""
        path, data = self.path, self.run.data
        names = [measure.name for measure in path.measures]
        first = names[0]
        rows, moved = [], []
        for position, step in enumerate(path.steps):
            scores: dict[str, Any] = {}
            if step.scores:
                scores = {"score": step.scores[first].mean(), "se": float(standard_error(step.scores[first]))}
                scores |= {name: step.scores[name].mean() for name in names if name in step.scores}
            if step.action == "best":
                scores["features"] = data.names(step.features)
            for feature in step.features if step.action in ("add", "remove") else [-1]:
                name = None if feature < 0 else data.features[feature]
                rows.append({"step": position, "k": step.k, "action": step.action, "feature": name, **scores})
                moved.append(feature)
        columns = ["step", "k", "action", "feature", "score", "se", *names]
        if any(step.action == "best" for step in path.steps):
            return pd.DataFrame(rows, columns=[*columns, "features"])
        return pd.DataFrame(rows, columns=columns).assign(**self._chosen_in(moved))

    def _measures(self) -> dict[str, Measure]:
        measures = self.path.measures
        if goes_by_model(self.path):  # or they would be taken for the scores on unseen rows
            of = " by size" if scores_lengths(self.run) else ""
            measures = tuple(replace(measure, label=f"Search's {measure.noun}{of}") for measure in measures)
        own, *others = measures
        return {own.name: own, "se": own} | {measure.name: measure for measure in others}

    def _table_for_report(self) -> pd.DataFrame:
        table = self.readable_table().drop(columns=heading("step"), errors="ignore")
        only_adds = all(step.action in ("start", "add") for step in self.path.steps)
        if not only_adds:
            return table
        return table.drop(columns=heading("action"))

    def best_first(self) -> pd.DataFrame:
        path, table = self.path, self.table().drop(columns="score")
        if not goes_by_model(path):  # a criterion has no folds to vary over
            table = table.drop(columns="se")
        if "features" in table:
            return table.drop(columns=["feature", "action", "step"])
        table["feature"] = table["feature"].astype(object).fillna("(start)" if path.steps[0].k else "(none)")
        if path.removes:
            left = pd.DataFrame({"feature": self.run.data.names(path.subset(path.last_place)), "action": "keep"})
            table = pd.concat([left, table[::-1]], ignore_index=True).astype({"step": "Int64", "k": "Int64"})
        return table.assign(action=table["action"].map(_MOVES))
