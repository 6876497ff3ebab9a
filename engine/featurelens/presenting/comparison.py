"""A run that scored several methods on the same folds."""

from typing import Any

import pandas as pd

from featurelens.base.words import duration, without_unit
from featurelens.methods.method import Scored
from featurelens.models import MODELS
from featurelens.presenting import procedure
from featurelens.presenting.blocks import Block, Paragraph, Table, section
from featurelens.presenting.cells import cell_text
from featurelens.presenting.charts.comparison import comparison_plot
from featurelens.presenting.charts.kinds import Chart
from featurelens.presenting.exportable import Exportable, Sheet, View
from featurelens.presenting.presentation import Cite, Presentation
from featurelens.presenting.tables import heading
from featurelens.presenting.verdicts import on_comparison
from featurelens.presenting.verdicts.headline import Headline, score_with_interval
from featurelens.runs.comparison import Compare, consensus, standing
from featurelens.runs.records import Comparison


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
        return [*super().answer(), Paragraph(procedure.how_to_read(self.comparison.measure), "soft")]

    def findings(self) -> list[Block]:
        ranks = Table.of(self.readable_ranks(), "Each method's rank for a feature; empty where it never took it.")
        return [
            *section("The methods", Table.of(self.leaderboard().drop(columns="Time")), *self.charts()),
            *section("The features", ranks),
        ]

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
                score_with_interval(measure, contender.honest, data),
                contender.k,
                "" if contender.stability is None else f"{contender.stability:.2f}",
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
