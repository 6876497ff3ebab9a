"""A report fit to send: the answer first, then what bears it out, and last how it was made."""

import platform
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from importlib import metadata
from pathlib import PurePath
from typing import NamedTuple

import pandas as pd

from featurelens.base.progress import Progress
from featurelens.base.settings import Setting, Settings
from featurelens.base.spelling import spelled, without_flags
from featurelens.base.version import VERSION
from featurelens.base.words import count, listing
from featurelens.data.contents import Format
from featurelens.data.source import Source
from featurelens.presenting.blocks import Block, Bullets, Heading, Paragraph, Table, section
from featurelens.presenting.charts.kinds import Chart
from featurelens.presenting.lookup import present
from featurelens.presenting.new_rows import OutcomePresentation
from featurelens.presenting.remarks import preparation_sentences, remarks
from featurelens.runs.running import Run
from featurelens.writing.cover import Cover, usual_title
from featurelens.writing.drawing import render
from featurelens.writing.figure_size import FigureSize
from featurelens.writing.repeating import arguments
from featurelens.writing.shells import pasteable

LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "numba")
DPI = 170


class Picture(NamedTuple):
    png: bytes
    size: FigureSize


class Report(NamedTuple):
    """With its charts drawn, so that any format can be made of it."""

    title: str
    blocks: list[Block]
    pictures: dict[Chart, Picture]


def compose(runs: Sequence[Run], cover: Cover, progress: Progress) -> Report:
    title, sources = cover.title.strip() or usual_title(runs[0]), list(dict.fromkeys(run.source for run in runs))
    names = [cover.names.get(run, run.method.title) for run in runs]
    data = listing(list(dict.fromkeys(source.name for source in sources)))
    blocks: list[Block] = [Heading(title, 1), Paragraph(f"{data} · {date.today().isoformat()}", "soft")]
    blocks += [Paragraph(notes) for notes in re.split(r"\n\s*\n", cover.notes.strip()) if notes]
    progress.report(0, "Preparing the report")
    if len(runs) == 1:
        blocks += section("The answer", *_answer(runs[0])) + _findings(runs[0], cover, progress)
    else:
        answers = pd.DataFrame({"Analysis": names, "Answer": [present(run).headline().text for run in runs]})
        blocks += section("The answers", Table.of(answers, most=len(runs)))
        for run, name in zip(runs, names, strict=True):
            blocks += section(name, *_answer(run), *map(_demoted, _findings(run, cover, progress)))
    papers: list[str] = []
    blocks.append(Heading("Methods"))
    for run, name in zip(runs, names, strict=True):
        blocks += section(name, *_methods(run, papers), level=3)
    blocks += section("The data, and how it was read", *(block for source in sources for block in _reading(source)))
    cited = {f"[{number}]": paper for number, paper in enumerate(papers, 1)}
    blocks += section("References", Table.of_facts(cited), Paragraph(_versions(), "soft"))
    return Report(title, blocks, _pictures([block for block in blocks if isinstance(block, Chart)], progress))


def _answer(run: Run) -> list[Block]:
    """With whatever casts doubt on it."""
    doubts = [*remarks(run.source).flags, *run.notes]
    if not run.complete:
        doubts.append("The run was stopped before its end.")
    return [*present(run).answer(), _bullets(doubts)]


def _findings(run: Run, cover: Cover, progress: Progress) -> list[Block]:
    new_rows = _new_rows(cover.new_rows[run], progress) if run in cover.new_rows else []
    return [*new_rows, *present(run, progress).findings()]


def _new_rows(shown: OutcomePresentation, progress: Progress) -> list[Block]:
    headline = shown.headline()
    told = Paragraph(f"{headline.text}. {headline.detail}".strip())
    return section("New rows", told, _bullets(shown.notes()), *shown.charts(progress.silent()))


def _demoted(block: Block) -> Block:
    return replace(block, level=block.level + 1) if isinstance(block, Heading) else block


def _methods(run: Run, papers: list[str]) -> list[Block]:
    sentences = [preparation_sentences(run.source), *present(run).procedure(partial(_cite, papers))]
    return [
        Paragraph(" ".join(filter(None, sentences))),
        Table.of_facts(_labelled(run.resolved, [name for name in run.resolved.settings() if name != "methods"])),
        Paragraph("To repeat it, in the folder of the data:", "soft"),
        Paragraph(pasteable(["featurelens", *_local_arguments(run)]), "code"),
    ]


def _local_arguments(run: Run) -> list[str]:
    """Files by their names alone, since a path tells of the user's computer."""
    contents = run.source.contents
    local = replace(contents, location=PurePath(contents.location).name, format=_without_folder(contents.format))
    return arguments(replace(run, source=replace(run.source, contents=local)))


def _without_folder(format: Format) -> Format:
    return replace(format, labels=PurePath(format.labels).name) if format.labels else format


def _reading(source: Source) -> list[Block]:
    data, detected, told = source.data, _without_folder(source.contents.detected), remarks(source)
    facts = {"Data": source.name, "Size": f"{count(data.n_rows, 'row')}, {count(data.n_features, 'feature')}"}
    if data.target:
        classes = [f"{name} ({rows:,})" for name, rows in zip(data.classes, data.class_counts, strict=True)]
        facts["Target"] = f"{data.target}: {listing(classes, 12) or 'numeric'}"
    for role in ("group", "time", "id", "ignored"):
        if names := source.named(role):
            facts[role.capitalize()] = listing(names, 12)
    facts |= _labelled(detected, list(detected.changed()))
    return [Table.of_facts(facts), _bullets([*told.questions, *told.changes, *told.notes])]


def _bullets(notes: Sequence[str]) -> Bullets:
    return Bullets(tuple(map(without_flags, notes)))


def _labelled(settings: Settings, names: list[str]) -> dict[str, str]:
    declared = [settings.settings()[name] for name in names]
    return {each.label: text for each in declared if (text := _in_words(each, getattr(settings, each.name)))}


def _in_words(setting: Setting, value: object) -> str:
    """The user's own text stays as it was typed."""
    if value is None:
        return "Auto"
    if isinstance(value, tuple):
        return listing(value, 50)
    is_typed = isinstance(value, str) and not setting.choices and not value.isspace()
    return str(value) if is_typed else spelled(value)


def _cite(papers: list[str], paper: str) -> str:
    """The paper's mark in the text. One that is new joins `papers`."""
    if not paper:
        return ""
    if paper not in papers:
        papers.append(paper)
    return f" [{papers.index(paper) + 1}]"


def _versions() -> str:
    libraries = [f"{name} {metadata.version(name)}" for name in LIBRARIES]
    return f"Made with FeatureLens {VERSION}, on Python {platform.python_version()} with {listing(libraries)}."


def _pictures(charts: list[Chart], progress: Progress) -> dict[Chart, Picture]:
    pictures = {}
    for done, chart in enumerate(charts):
        progress.report(done / len(charts), "Drawing the report's figures")
        size = FigureSize.fitting(chart, DPI)
        pictures[chart] = Picture(render(chart, "png", size), size)
    return pictures
