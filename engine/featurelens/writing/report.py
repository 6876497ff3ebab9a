"""One self-contained HTML file that tells what was done and what came of it."""

import base64
import platform
from collections.abc import Sequence
from datetime import date
from importlib import metadata
from typing import Any

import jinja2

from featurelens.base.progress import Progress
from featurelens.base.settings import Settings
from featurelens.base.version import VERSION
from featurelens.base.words import count, listing
from featurelens.data.source import Source
from featurelens.methods.method import Scored
from featurelens.methods.reductions.shared.maps import Map
from featurelens.methods.selector import Selector
from featurelens.models import MODELS
from featurelens.presenting.charts.selection import goes_by_model
from featurelens.presenting.charts.standard import standard_charts
from featurelens.presenting.summaries import headline, remarks, table
from featurelens.presenting.summaries.figures import stability_verdict
from featurelens.presenting.summaries.tables import cell_text, contenders, rank_table, records
from featurelens.runs.comparison import Compare
from featurelens.runs.records import Comparison
from featurelens.runs.running import Run
from featurelens.scoring.selections import Selection, SubsetPath
from featurelens.writing.drawing import render
from featurelens.writing.figure_size import FigureSize
from featurelens.writing.repeating import command
from featurelens_resources import RESOURCES

TEMPLATE = RESOURCES / "report.html"
LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "numba")
MOST_ROWS = 40
NESTED_PAPER = (
    "Varma, S. and Simon, R. (2006). Bias in error estimation when using cross-validation for model selection. "
    "BMC Bioinformatics 7, 91."
)
STABILITY_PAPER = (
    "Nogueira, S., Sechidis, K. and Brown, G. (2018). On the stability of feature selection algorithms. "
    "Journal of Machine Learning Research 18(174), 1–54."
)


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
    return {"facts": facts, "notes": remarks(source)}


def _labelled(settings: Settings, changed_only: bool = False) -> dict[str, str]:
    shown = settings.changed() if changed_only else settings.settings()
    return {
        s.label: text
        for s in settings.settings().values()
        if s.name in shown and (text := s.format(getattr(settings, s.name)))
    }


def _section(run: Run, papers: list[str], progress: Progress) -> dict[str, Any]:
    charts, figures = standard_charts(run), []
    for done, chart in enumerate(charts):
        progress.report(done / len(charts), f"Drawing the figures of {run.method.title}")
        png = render(chart, "png", FigureSize.fitting(chart, dpi=150))
        figures.append({"title": chart.title, "png": base64.b64encode(png).decode()})
    if isinstance(run.result, Comparison):
        frames = [contenders(run.result), rank_table(run)]
    else:
        frames = [] if isinstance(run.result, Map) else [table(run)]
    return {
        "title": run.method.title,
        "target": run.data.target,
        "headline": headline(run),
        "notes": [*run.notes, *["The run was stopped before its end."] * (not run.complete)],
        "selected": run.selected_names if isinstance(run.result, Selection) else None,
        "stability": stability_verdict(run),
        "figures": figures,
        "tables": [{"rows": records(frame.head(MOST_ROWS)), "total": len(frame)} for frame in frames if len(frame)],
        "own_scores": isinstance(run.result, SubsetPath) and goes_by_model(run.result),
        "settings": _labelled(run.resolved),
        "paragraph": _methods_paragraph(run, papers),
        "command": command(run),
    }


def _methods_paragraph(run: Run, papers: list[str]) -> str:
    def cite(paper: str) -> str:
        if paper and paper not in papers:
            papers.append(paper)
        return paper and f" [{papers.index(paper) + 1}]"

    method, data = run.resolved, run.data
    used = method.entrants(data) if isinstance(method, Compare) else [method]
    sentences = [
        f"{listing([each.title + cite(each.paper()) for each in used], len(used))} "
        f"{'was' if len(used) == 1 else 'were'} applied to {count(data.n_rows, 'row')} and "
        f"{count(data.n_features, 'feature')} in FeatureLens {VERSION}."
    ]
    if isinstance(method, Selector | Compare):
        scoring = method.scoring(data)
        kind = "time-ordered" if data.times is not None else "grouped" if data.groups is not None else "shuffled"
        kind += ", stratified" * (bool(data.classes) and data.times is None)
        sentences.append(
            f"Sets of features were scored by the {scoring.measure.noun} of {MODELS[scoring.model].title} in {kind} "
            f"{scoring.folds}-fold cross-validation (seed {scoring.seed}), with imputation, scaling and one-hot "
            "encoding fitted on training rows only."
        )
        for each in (each for each in used if isinstance(each, Scored) and each.model not in (None, scoring.model)):
            sentences.append(f"One run of {each.title} used {MODELS[each.scoring(data).model].title} instead.")
        if run.verified or isinstance(method, Compare):
            sized = run.picked is None and getattr(method, "k", None) is None
            procedure = "whole procedure, with the choice of how many features to keep," if sized else "selection"
            sentences.append(
                f"The reported score is from nested cross-validation{cite(NESTED_PAPER)}: the {procedure} was "
                "repeated on each outer training fold and scored on the rows held out."
            )
            if run.picked is not None:
                sentences.append("The number of features was picked by hand afterwards, so the score is optimistic.")
            sentences.append(f"Stability is the chance-corrected agreement between the repeats{cite(STABILITY_PAPER)}.")
    elif run.quality:
        sentences.append(
            f"Labels played no part in the fit. The map was judged by the {run.quality.neighbors} nearest neighbours "
            f"of {count(len(run.quality.rows), 'row')}."
        )
    return " ".join(sentences)
