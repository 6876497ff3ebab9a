"""A run that scored several methods on the same folds."""

from typing import Any

import pandas as pd

from featurelens.base.words import duration, without_unit
from featurelens.methods.method import Scored
from featurelens.models import MODELS
from featurelens.presenting import plain_words, procedure
from featurelens.presenting.blocks import Block, Paragraph, Table, section
from featurelens.presenting.cells import cell_text
from featurelens.presenting.charts.comparison import comparison_plot
from featurelens.presenting.charts.kinds import Chart
from featurelens.presenting.exportable import Exportable, Sheet, View
from featurelens.presenting.presentation import Additions, Cite, Presentation
from featurelens.presenting.rounding import with_interval
from featurelens.presenting.tables import heading
from featurelens.presenting.verdicts import on_comparison
from featurelens.presenting.verdicts.headline import Headline
from featurelens.runs.comparison import Compare, consensus, standing
from featurelens.runs.predictions import Score
from featurelens.runs.records import Comparison

STANDINGS = (
    "Of the methods that are as good as the best, the one with the shortest list comes first. Stability is 1 where "
    "other rows give the same features, and 0 where they agree only by chance."
)


class ComparisonPresentation(Presentation):
    @property
    def comparison(self) -> Comparison:
        assert isinstance(self.run.result, Comparison)
        return self.run.result

    def headline(self) -> Headline:
        return on_comparison.headline(self.run, self.comparison)

    def summary(self) -> dict[str, Any]:
        return on_comparison.summary(self.run, self.comparison)

    def table(self) -> pd.DataFrame:
        rows = [
            (contender.method, *point)
            for contender in self.comparison.contenders
            for point in zip(contender.curve.sizes, contender.curve.mean, contender.curve.se, strict=True)
        ]
        return pd.DataFrame(rows, columns=["method", "k", "score", "se"])

    def printout(self) -> str:
        return self.standings().map(cell_text).to_string(index=False)

    def answer(self) -> list[Block]:
        blocks, (leaders, _) = super().answer(), standing(self.comparison, self.run.data)
        if leaders and leaders[0].ranked:
            blocks += plain_words.naming(self.run.data.names(leaders[0].ranked[: leaders[0].k]), "Its")
        return [*blocks, Paragraph(self.headline().detail), plain_words.how_to_read(self.comparison.measure)]

    def findings(self, additions: Additions) -> list[Block]:
        standings = Table.of(self.leaderboard().drop(columns="Time"), STANDINGS)
        ranks = Table.of(self.readable_ranks(), "Each method's rank for a feature; empty where it never took it.")
        return [*section("The methods", standings, *self.charts()), *section("The features", ranks)]

    def charts(self) -> list[Chart]:
        return [comparison_plot(self.comparison)]

    def exportables(self, view: View) -> list[Exportable]:
        return [
            Sheet("data", "Score against k (CSV)", "curves.csv", self.table),
            Sheet("data", "Methods (CSV)", "methods.csv", self.standings),
            Sheet("data", "Ranks and consensus (CSV)", "ranks.csv", self.rank_table),
        ]

    def procedure(self, cite: Cite) -> list[str]:
        run, data = self.run, self.run.data
        assert isinstance(run.resolved, Compare)
        entrants, shared = run.resolved.entrants(data), run.resolved.scoring(data).model
        sentences = [procedure.what_was_applied(entrants, data, cite), procedure.how_it_was_scored(run)]
        for method in entrants:
            if isinstance(method, Scored) and method.scoring(data).model != shared:
                sentences.append(f"{method.title} was scored with {MODELS[method.scoring(data).model].title} instead.")
        return sentences + procedure.how_it_was_verified(run, cite)

    def standings(self) -> pd.DataFrame:
        return on_comparison.standings(self.comparison)

    def leaderboard(self) -> pd.DataFrame:
        """The standings in words, the winner first."""
        measure, data = self.comparison.measure, self.run.data
        leaders, others = standing(self.comparison, data)
        rows = [
            (
                contender.title,
                with_interval(measure, Score.of(measure.name, contender.honest, data)),
                contender.k,
                "" if contender.stability is None else f"{contender.stability:z.2f}",
                duration(contender.seconds),
            )
            for contender in leaders + others
        ]
        score = f"{without_unit(measure.label)} on unseen rows"
        return pd.DataFrame(rows, columns=["Method", score, "Size", "Stability", "Time"])

    def readable_ranks(self) -> pd.DataFrame:
        ranks = self.rank_table().rename(columns={name: heading(name) for name in ("feature", "consensus")})
        return ranks.round({heading("consensus"): 1})

    def rank_table(self) -> pd.DataFrame:
        """Features by methods, in the order of their consensus: the mean rank."""
        features, ranks, mean = consensus(self.comparison)
        titles = [contender.title for contender in self.comparison.contenders if contender.selects]
        first = pd.DataFrame({"feature": self.run.data.names(features), "consensus": mean})
        return pd.concat([first, pd.DataFrame(ranks, columns=titles).astype("Int64")], axis=1)
