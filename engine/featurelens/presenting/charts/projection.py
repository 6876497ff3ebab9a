"""Charts of a linear map: its spectrum, its axes, and images rebuilt from them."""

from collections.abc import Sequence

import numpy as np

from featurelens.base.words import count
from featurelens.methods.reductions.shared.maps import Projection
from featurelens.presenting.cells import aligned_texts
from featurelens.presenting.charts.axes import bar_chart, curve_line, padded, score_label, size_axis
from featurelens.presenting.charts.coloring import Coloring
from featurelens.presenting.charts.kinds import (
    Arrows,
    Axis,
    Bar,
    Bars,
    Columns,
    Gallery,
    Guide,
    Key,
    Layer,
    Line,
    Plot,
    Points,
    Spot,
)
from featurelens.presenting.charts.palette import picture
from featurelens.runs.running import Run
from featurelens.scoring.measures import Curve

EIGENIMAGES = 25
MOST_LOADINGS = 100
MOST_COLUMNS = 60
STRIP_RANKS = 8


def default_rank(run: Run) -> int:
    """As many components as the view first shows."""
    assert isinstance(run.result, Projection)
    return min(EIGENIMAGES if has_images(run) else 2, len(run.result.loadings))


def default_rows(n_rows: int) -> list[int]:
    """A few images from across the data."""
    return np.unique(np.linspace(0, n_rows - 1, 5).astype(int)).tolist()


def spectrum_plot(projection: Projection, k: int) -> Plot:
    """Each component's share, and their sum. Its spots pick a rank."""
    shares, held = 100 * projection.shares, 100 * projection.shares.cumsum()
    ranks = np.arange(1, len(shares) + 1)
    each: Layer = Columns(ranks, shares, "accent") if len(ranks) <= MOST_COLUMNS else Line(ranks, shares, "accent")
    measure = projection.measure
    spots = (
        Spot(
            rank,
            f"{rank}: {measure.noun} {measure.text(size)}, {share:.1f}%\nUp to here: {total:.1f}%",
            rank if rank <= len(projection.loadings) else None,
        )
        for rank, size, share, total in zip(ranks.tolist(), projection.spectrum, shares, held, strict=True)
    )
    return Plot(
        name="spectrum",
        title="Spectrum",
        x=Axis("Component", whole=True),
        y=Axis("Share of variance (%)", limits=(-2, 104)),
        layers=(each, Line(ranks, held, "second", dots=len(ranks) <= MOST_COLUMNS), Guide(k, "ink", True, True)),
        legend=(
            Key("Each", "accent", "box"),
            Key("Cumulative", "second", "line"),
            Key(f"{k:,} {'holds' if k == 1 else 'hold'} {held[k - 1]:.1f}%", "ink", "line"),
        ),
        spots=tuple(spots),
    )


def rank_plot(curve: Curve) -> Plot:
    x, place = size_axis("Rank", curve.sizes[-1])
    measure = curve.measure
    points = zip(curve.sizes.tolist(), curve.mean, curve.se, strict=True)
    return Plot(
        name="rank-scores",
        title="Cross-validated score at each rank",
        x=x,
        y=Axis(score_label(measure)),
        layers=(curve_line(curve, place, "accent"),),
        legend=(Key("On unseen rows ± SE", "accent", "line"),),
        spots=tuple(Spot(float(place(k)), f"Rank {k}: {measure.text(mean, se)}") for k, mean, se in points),
    )


def loading_bars(projection: Projection, component: int) -> Bars:
    weights = projection.loadings[component]
    largest = np.argsort(-abs(weights), kind="stable")[:MOST_LOADINGS]
    shown = weights[largest].tolist()
    bars = [
        Bar(projection.columns[column], weight, "accent" if weight >= 0 else "second", text)
        for column, weight, text in zip(largest, shown, aligned_texts(shown), strict=True)
    ]
    title = f"Component {component + 1}"
    return bar_chart(bars, "Loading (unit vector)", name=f"loadings-{component + 1}", title=title)


def axes_plot(projection: Projection, coloring: Coloring, selected: np.ndarray | None = None) -> Plot | None:
    """Data of two columns as the method saw it, with both axes drawn two deviations long."""
    if projection.loadings.shape != (2, 2):
        return None
    # In their own units, the axes of standardised columns would not be at right angles.
    scaled = bool((projection.scale != 1).any())
    centre, unit = (np.zeros(2), " (standardised)") if scaled else (projection.centre, "")
    xy = centre + projection.coordinates @ projection.loadings
    tips = centre + 2 * projection.coordinates.std(axis=0)[:, None] * projection.loadings
    arrows = Arrows(centre, tips, ("First axis", "Second axis"))
    x, y = (Axis(projection.columns[j] + unit, limits=padded(np.append(xy[:, j], tips[:, j]))) for j in (0, 1))
    spans = [float(np.ptp(xy[:, side])) for side in (0, 1)]
    return Plot(
        name="axes",
        title="Principal axes over the data",
        x=x,
        y=y,
        layers=(Points(xy, coloring.colors, selected), arrows),
        equal=max(spans) < 5 * min(spans),
        legend=coloring.legend,
        ramp=coloring.ramp,
    )


def has_images(run: Run) -> bool:
    """Whether the projection's axes are whole images, which they are not once only some pixels were used."""
    assert isinstance(run.result, Projection)
    return run.data.image_shape is not None and run.result.columns == run.data.features


def eigenimages(run: Run, number: int = EIGENIMAGES) -> Gallery:
    """The mean image, then each axis as an image in which middle grey is zero."""
    projection, shape = run.result, run.data.image_shape
    assert isinstance(projection, Projection) and shape is not None
    axes = projection.loadings[:number]
    images = [picture(0.5 + axis / (2 * np.abs(axis).max() or 1), shape) for axis in axes]
    captions = [f"{at + 1} · {share:.1%}" for at, share in enumerate(projection.explained_variance_ratio[: len(axes)])]
    return Gallery(
        name="eigenfaces",
        title=f"The mean and the first {count(len(axes), 'eigenface')}, with their share of the variance",
        images=(picture(projection.centre, shape), *images),
        captions=("Mean", *captions),
    )


def reconstructions(run: Run, rows: Sequence[int], k: int) -> Gallery:
    """Images above their versions from k components, with the root mean square error in levels out of 255."""
    projection, shape = run.result, run.data.image_shape
    assert isinstance(projection, Projection) and shape is not None
    originals, rebuilt = run.data.X[list(rows)], projection.reconstruct(np.array(rows), k)
    errors = 255 * np.sqrt(((originals - rebuilt) ** 2).mean(axis=1))
    held = projection.explained_variance_ratio[:k].sum()
    return Gallery(
        name="reconstructions",
        title=f"Rebuilt from {count(k, 'component')}, with {held:.1%} of the variance; errors out of 255",
        images=tuple(picture(image, shape) for image in (*originals, *rebuilt)),
        captions=(*(run.source.row_name(row) for row in rows), *(f"RMS {error:.1f}" for error in errors)),
        columns=len(rows),
    )


def rising_ranks(run: Run, row: int) -> Gallery:
    """One image from the mean alone, then from ever more components, and last as it is."""
    projection, shape = run.result, run.data.image_shape
    assert isinstance(projection, Projection) and shape is not None
    ranks = np.unique(np.geomspace(1, len(projection.loadings), STRIP_RANKS).round().astype(int)).tolist()
    images = [projection.centre, *(projection.reconstruct(np.array([row]), k)[0] for k in ranks), run.data.X[row]]
    return Gallery(
        name="rising-ranks",
        title=f"{run.source.row_name(row)} from more and more components",
        images=tuple(picture(image, shape) for image in images),
        captions=("Mean", *(f"k = {k:,}" for k in ranks), "Original"),
        columns=len(images),
    )
