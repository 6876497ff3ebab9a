"""An optimiser's course as an animated GIF or WebP."""

from collections.abc import Iterator
from dataclasses import replace
from typing import BinaryIO

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image, ImageDraw, ImageFont

from featurelens.base.progress import Progress
from featurelens.methods.reductions.shared.maps import Embedding
from featurelens.presenting.charts.axes import equalized, padded
from featurelens.presenting.charts.coloring import by_column
from featurelens.presenting.charts.kinds import Axis
from featurelens.presenting.charts.maps import Look, map_plot, map_points, moment, positions
from featurelens.presenting.charts.palette import LIGHT
from featurelens.presenting.charts.raster import rasterize
from featurelens.presenting.exportable import View
from featurelens.runs.running import Run
from featurelens.writing.drawing import figure_of
from featurelens.writing.figure_size import FigureSize
from featurelens.writing.plots import on_white

MOST_FRAMES = 120
FRAME_MS = 60
HOLD_MS = 2000


def write_animation(run: Run, view: View, file: BinaryIO, form: str, progress: Progress) -> None:
    result = run.result
    assert isinstance(result, Embedding) and result.history is not None
    coloring, look = view.coloring or by_column(run.source, run.data.target), view.look
    history, plot = result.history, map_plot(run, coloring, Look(shaping=look.shaping))
    # The frame around the points is drawn once. It has no ticks, because the scale follows the growing map.
    blank = replace(plot, layers=(), x=Axis(plot.x.label, ()), y=Axis(plot.y.label, ()))
    with figure_of(blank, FigureSize.fitting(blank, dpi=120)) as figure:
        canvas = FigureCanvasAgg(figure)
        canvas.draw()
        background = np.array(canvas.buffer_rgba())[..., :3]
        left, bottom, right, top = np.round(figure.axes[0].bbox.padded(-3).extents).astype(int).tolist()
    area = np.s_[len(background) - top : len(background) - bottom, left:right]
    shown = np.unique(np.linspace(0, len(history.frames) - 1, MOST_FRAMES).round().astype(int)).tolist()
    font = ImageFont.load_default(16)

    def draw(frame: int) -> Image.Image:
        xy = positions(result, Look(frame=frame))
        x, y = equalized(padded(xy[:, 0]), padded(xy[:, 1]), (right - left) / (top - bottom))
        points = map_points(run, xy, coloring, look)
        pixels = background.copy()
        pixels[area] = on_white(rasterize(points, x, y, right - left, top - bottom, 1.1))
        image = Image.fromarray(pixels)
        ImageDraw.Draw(image).text((right, 8), moment(history, frame), LIGHT["soft"], font, anchor="ra")
        return image

    # One palette for all frames keeps a GIF from flickering.
    palette = draw(shown[-1]).quantize(method=Image.Quantize.FASTOCTREE) if form == "gif" else None

    def frames() -> Iterator[Image.Image]:
        for done, frame in enumerate(shown):
            progress.report(0.8 * done / len(shown), f"Drawing frame {done + 1} of {len(shown)}")
            yield draw(frame).quantize(palette=palette, dither=Image.Dither.NONE) if palette else draw(frame)
        progress.report(0.8, "Compressing the animation")

    images = frames()
    durations = [FRAME_MS] * (len(shown) - 1) + [HOLD_MS]
    next(images).save(file, form, save_all=True, append_images=images, duration=durations, loop=0, optimize=False)
