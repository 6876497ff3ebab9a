"""All the charts of a run as they first appear, for the report and for exports without a window."""

from dataclasses import replace

from featurelens.methods.reductions.shared.maps import Embedding, Projection
from featurelens.presenting.charts import features, maps, projection, selection
from featurelens.presenting.charts.coloring import by_column
from featurelens.presenting.charts.comparison import comparison_plot
from featurelens.presenting.charts.kinds import Chart, Panels
from featurelens.runs.records import Comparison
from featurelens.runs.running import Run
from featurelens.scoring.selections import Ranking, Selection


def standard_charts(run: Run) -> list[Chart]:
    result = run.result
    if isinstance(result, Comparison):
        return [comparison_plot(result)]
    charts = _of_selection(run) if isinstance(result, Selection) else _of_map(run)
    return [chart for chart in charts if chart is not None]


def captioned(chart: Chart, run: Run) -> Chart:
    """With the method and the data in its title, for a figure that leaves the window."""
    named = isinstance(chart, Panels) or chart.title.startswith(run.method.title)
    return replace(chart, title=" · ".join([chart.title, *[run.method.title] * (not named), run.source.name]))


def _of_selection(run: Run) -> list[Chart | None]:
    trace, ranked = selection.trace(run), run.selection.ranked
    return [
        selection.ranking_bars(run) if isinstance(run.result, Ranking) else selection.step_bars(run),
        trace if trace.layers else None,
        selection.criteria(run),
        selection.stability_bars(run) if run.nested else None,
        features.distribution(run.data, ranked[0]) if ranked else None,
        features.heat_map(run.data, ranked) if len(ranked) > 1 else None,
        features.pixel_maps(run) if run.data.image_shape else None,
    ]


def _of_map(run: Run) -> list[Chart | None]:
    result, coloring = run.result, by_column(run.source, run.data.target)
    charts: list[Chart | None] = [maps.map_plot(run, coloring, maps.Look())]
    if isinstance(result, Embedding):
        charts.append(maps.loss_plot(result.history) if result.history else None)
        charts.append(maps.rebuilt_gallery(run, result.reconstructions) if result.reconstructions else None)
    if isinstance(result, Projection):
        rank = projection.default_rank(run)
        charts += [projection.spectrum_plot(result, rank), projection.axes_plot(result, coloring)]
        charts.append(projection.rank_plot(result.rank_scores) if result.rank_scores else None)
        if projection.has_images(run):
            rows = projection.default_rows(run.data.n_rows)
            charts += [projection.eigenimages(run), projection.reconstructions(run, rows, rank)]
        else:
            charts += [projection.loading_bars(result, component) for component in range(rank)]
    return charts
