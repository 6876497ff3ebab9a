"""A report fit to send: the answer first, then what bears it out, and last how it was made."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import NamedTuple

import pandas as pd

from featurelens.base.progress import Progress
from featurelens.base.words import listing
from featurelens.presenting.blocks import Block, Bullets, Heading, Paragraph, Prose, Table, section
from featurelens.presenting.captions import caption
from featurelens.presenting.charts.kinds import Chart, Grid
from featurelens.presenting.lookup import present
from featurelens.presenting.presentation import Additions
from featurelens.presenting.remarks import remarks, without_advice
from featurelens.presenting.selection import at_threshold
from featurelens.runs.running import Run
from featurelens.writing.appendix import appendix
from featurelens.writing.cover import Cover, usual_title
from featurelens.writing.drawing import render
from featurelens.writing.figure_size import FigureSize

DPI = 180


class Picture(NamedTuple):
    png: bytes
    size: FigureSize


@dataclass(frozen=True)
class Drawn:
    """A numbered figure. A grid is a picture for each of its rows, so that a page can end between two."""

    title: str
    pictures: tuple[Picture, ...]
    number: int
    caption: str


class Report(NamedTuple):
    """With its charts drawn, so that any format can be made of it."""

    title: str
    blocks: list[Prose | Drawn]


def compose(runs: Sequence[Run], cover: Cover, progress: Progress) -> Report:
    title = cover.title.strip() or usual_title(runs[0])
    names = [cover.names.get(run, run.method.title) for run in runs]
    data = listing(list(dict.fromkeys(run.source.name for run in runs)))
    byline = " · ".join([data, listing(list(dict.fromkeys(names)), 3), date.today().isoformat()])
    blocks: list[Block] = [Heading(title, 1), Paragraph(byline, "soft")]
    blocks += [Paragraph(notes) for notes in re.split(r"\n\s*\n", cover.notes.strip()) if notes]
    progress.report(0, "Preparing the report")
    if len(runs) == 1:
        answer, findings = _told(runs[0], cover, progress)
        blocks += section("The answer", *answer) + findings
    else:
        headlines = [at_threshold(present(run), cover.thresholds.get(run)).headline().text for run in runs]
        answers = pd.DataFrame({"Analysis": names, "Answer": headlines})
        blocks += section("The answers", Table.of(answers, most=len(runs)))
        for run, name in zip(runs, names, strict=True):
            answer, findings = _told(run, cover, progress)
            blocks += section(name, *answer, *map(_demoted, findings))
    return Report(title, _drawn(blocks + appendix(runs, names), progress))


def _told(run: Run, cover: Cover, progress: Progress) -> tuple[list[Block], list[Block]]:
    """The answer, with whatever casts doubt on it, and the sections that bear it out."""
    threshold = cover.thresholds.get(run)
    presentation = at_threshold(present(run, progress), threshold)
    answer, new_rows = presentation.answer(), []
    doubts = [*presentation.caveats(), *remarks(run.source).flags, *run.notes]
    if not run.complete:
        doubts.append("The run was stopped before its end.")
    if shown := cover.new_rows.get(run):
        answer += section("On new rows", Paragraph(f"{shown.headline().text}."), level=3)
        notes = Bullets(tuple(map(without_advice, shown.notes())))
        new_rows = section("New rows", *shown.findings(progress.silent()), notes)
    answer += section("Worth knowing", Bullets(tuple(map(without_advice, doubts))), level=3)
    return answer, presentation.findings(Additions(new_rows, threshold))


def _demoted(block: Block) -> Block:
    return replace(block, level=block.level + 1) if isinstance(block, Heading) else block


def _drawn(blocks: list[Block], progress: Progress) -> list[Prose | Drawn]:
    charts = [block for block in blocks if isinstance(block, Chart)]
    figures = {}
    for done, chart in enumerate(charts):
        progress.report(done / len(charts), "Drawing the report's figures")
        figures[chart] = Drawn(chart.title, tuple(map(_picture, _strips(chart))), done + 1, caption(chart))
    return [figures[block] if isinstance(block, Chart) else block for block in blocks]


def _strips(chart: Chart) -> Sequence[Chart]:
    """The rows of a long grid, with the title over the first and the legend under the last."""
    if not isinstance(chart, Grid) or len(chart.rows) <= 2:
        return [chart]
    first, *middle, last = (replace(chart, charts=row, title="", legend=()) for row in chart.rows)
    return [replace(first, title=chart.title), *middle, replace(last, legend=chart.legend)]


def _picture(chart: Chart) -> Picture:
    size = FigureSize.fitting(chart, DPI)
    return Picture(render(chart, "png", size), size)
