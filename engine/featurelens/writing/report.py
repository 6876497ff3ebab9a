"""One self-contained HTML file that tells what was done and what came of it."""

import base64
import platform
from collections.abc import Sequence
from datetime import date
from functools import partial
from importlib import metadata
from typing import Any

import jinja2
import pandas as pd

from featurelens.base.progress import Progress
from featurelens.base.settings import Settings
from featurelens.base.version import VERSION
from featurelens.base.words import count, listing
from featurelens.data.source import Source
from featurelens.presenting.cells import cell_text, records
from featurelens.presenting.lookup import present
from featurelens.presenting.remarks import preparation_sentences, remarks
from featurelens.presenting.selection import SelectionPresentation
from featurelens.runs.running import Run
from featurelens.writing.drawing import render
from featurelens.writing.figure_size import FigureSize
from featurelens.writing.repeating import command
from featurelens_resources import RESOURCES

TEMPLATE = RESOURCES / "report.html"
LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "numba")
MOST_ROWS = 40
WIDE_CM = 21  # a wider figure takes the whole width of the page


def report(runs: Sequence[Run], progress: Progress) -> str:
    papers: list[str] = []
    sources = list(dict.fromkeys(run.source for run in runs))
    sections = [
        _section(run, papers, progress.part(done / len(runs), (done + 1) / len(runs))) for done, run in enumerate(runs)
    ]
    versions = {"FeatureLens": VERSION, "Python": platform.python_version()} | {
        n: metadata.version(n) for n in LIBRARIES
    }
    environment = jinja2.Environment(autoescape=True, trim_blocks=True)
    environment.filters["cell"] = cell_text
    return environment.from_string(TEMPLATE.read_text("utf-8")).render(
        name=sources[0].name,
        today=date.today().isoformat(),
        sources=[_source(source) for source in sources],
        runs=sections,
        papers=papers,
        versions=versions,
    )


def _source(source: Source) -> dict[str, Any]:
    data = source.data
    facts = {"Data": source.name, "Size": f"{count(data.n_rows, 'row')}, {count(data.n_features, 'feature')}"}
    if data.target:
        classes = [f"{name} ({rows:,})" for name, rows in zip(data.classes, data.class_counts, strict=True)]
        facts["Target"] = f"{data.target}: {listing(classes, 12) or 'numeric'}"
    facts |= {
        role.capitalize(): listing(names, 12)
        for role in ("group", "time", "id", "ignored")
        if (names := source.named(role))
    }
    facts |= _labelled(source.contents.detected, changed_only=True)
    return {"facts": facts, "remarks": remarks(source)}


def _labelled(settings: Settings, changed_only: bool = False) -> dict[str, str]:
    shown = settings.changed() if changed_only else settings.settings()
    return {
        s.label: text
        for s in settings.settings().values()
        if s.name in shown and (text := s.format(getattr(settings, s.name)))
    }


def _section(run: Run, papers: list[str], progress: Progress) -> dict[str, Any]:
    presentation = present(run)
    if isinstance(presentation, SelectionPresentation):
        own, parts = presentation.own_charts(), presentation.parts(progress.silent())
    else:
        own, parts = presentation.charts(), []
    charts, figures = [*own, *(chart for part in parts for chart in part.charts)], {}
    for done, chart in enumerate(charts):
        progress.report(done / len(charts), f"Drawing the figures of {run.method.title}")
        size = FigureSize.fitting(chart, dpi=150)
        png = base64.b64encode(render(chart, "png", size)).decode()
        figures[chart] = {"title": chart.title, "png": png, "wide": size.width > WIDE_CM}
    sentences = [preparation_sentences(run.source), *presentation.procedure(partial(_cite, papers))]
    return {
        "title": run.method.title,
        "target": run.data.target,
        "headline": presentation.headline(),
        "notes": run.notes if run.complete else [*run.notes, "The run was stopped before its end."],
        "selected": presentation.selected(),
        "stability": presentation.stability(),
        "figures": [figures[chart] for chart in own],
        "tables": [_table(frame) for frame in presentation.report_tables() if len(frame)],
        "parts": [
            {
                "title": part.title,
                "warnings": part.warnings,
                "figures": [figures[chart] for chart in part.charts],
                "tables": list(map(_table, part.tables, part.captions)),
            }
            for part in parts
        ],
        "caption": presentation.table_caption(),
        "settings": _labelled(run.resolved),
        "paragraph": " ".join(filter(None, sentences)),
        "command": command(run),
    }


def _table(frame: pd.DataFrame, caption: str = "") -> dict[str, Any]:
    return {"rows": records(frame.head(MOST_ROWS)), "total": len(frame), "caption": caption}


def _cite(papers: list[str], paper: str) -> str:
    """The paper's mark in the text. One that is new joins `papers`."""
    if not paper:
        return ""
    if paper not in papers:
        papers.append(paper)
    return f" [{papers.index(paper) + 1}]"
