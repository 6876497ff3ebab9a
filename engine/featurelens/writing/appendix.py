"""The end of a report: the methods, how the data was read, the references, and the commands that repeat it."""

import platform
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from importlib import metadata
from pathlib import PurePath

from featurelens.base.settings import Setting, Settings
from featurelens.base.spelling import spelled
from featurelens.base.version import VERSION
from featurelens.base.words import count, listing
from featurelens.data.contents import Format
from featurelens.data.dataset import Dataset
from featurelens.data.source import Role, Source
from featurelens.presenting.blocks import Block, Bullets, Heading, Paragraph, Table, section
from featurelens.presenting.lookup import present
from featurelens.presenting.remarks import preparation_sentences, remarks, without_advice
from featurelens.runs.running import Run
from featurelens.writing.repeating import arguments
from featurelens.writing.shells import pasteable

LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "numba")
MOST_LISTED = 12
_ROLES: dict[Role, str] = {
    "group": "Grouped by",
    "time": "Ordered by",
    "id": "Identified by",
    "ignored": "Not features",
}
_SIGNS = {",": "comma", ";": "semicolon", "|": "vertical bar"}


def appendix(runs: Sequence[Run], names: Sequence[str]) -> list[Block]:
    papers: list[str] = []
    methods: list[Block] = []
    for run, name in zip(runs, names, strict=True):
        methods += [Heading(name, 3)] if len(runs) > 1 else []
        methods += _methods(run, papers)
    sources = dict.fromkeys(run.source for run in runs)
    cited = {f"[{number}]": paper for number, paper in enumerate(papers, 1)}
    commands = [Paragraph(pasteable(["featurelens", *_local_arguments(run)]), "code") for run in runs]
    return [
        *section("Methods", *methods),
        *section("The data, and how it was read", *(block for source in sources for block in _reading(source))),
        *section("References", Table.of_facts(cited)),
        *section("Repeating it", Paragraph(f"{_versions()} In a terminal, in the data's folder:", "soft"), *commands),
    ]


def _methods(run: Run, papers: list[str]) -> list[Block]:
    sentences = [preparation_sentences(run.source), *present(run).procedure(partial(_cite, papers))]
    settings = _labelled(run.resolved, (name for name in run.resolved.settings() if name != "methods"))
    return [Paragraph(" ".join(filter(None, sentences))), Paragraph(settings, "soft")]


def _reading(source: Source) -> list[Block]:
    data, detected, told = source.data, _without_folder(source.contents.detected), remarks(source)
    facts = {"Data": f"{source.name}: {count(data.n_rows, 'row')}, {count(data.n_features, 'feature')}"}
    if data.target:
        facts["Target"] = f"{data.target}: {_classes(data) or 'an amount'}"
    for role, label in _ROLES.items():
        if names := source.named(role):
            facts[label] = listing(names, MOST_LISTED)
    if options := _labelled(detected, detected.changed()):
        facts["Read with"] = options
    notes = (*told.questions, *source.changes, *told.notes)
    return [Table.of_facts(facts), Bullets(tuple(map(without_advice, notes)))]


def _classes(data: Dataset) -> str:
    if len(data.classes) <= MOST_LISTED:
        sizes = zip(data.classes, data.class_counts, strict=True)
        return listing([f"{name} ({rows:,})" for name, rows in sizes], MOST_LISTED)
    sizes_at_ends = dict.fromkeys(f"{rows:,}" for rows in (data.class_counts.min(), data.class_counts.max()))
    return f"{len(data.classes):,} classes, each of {' to '.join(sizes_at_ends)} rows"


def _local_arguments(run: Run) -> list[str]:
    """Files by their names alone, since a path tells of the user's computer."""
    contents = run.source.contents
    local = replace(contents, location=PurePath(contents.location).name, format=_without_folder(contents.format))
    return arguments(replace(run, source=replace(run.source, contents=local)))


def _without_folder(format: Format) -> Format:
    return replace(format, labels=PurePath(format.labels).name) if format.labels else format


def _labelled(settings: Settings, names: Iterable[str]) -> str:
    declared = [settings.settings()[name] for name in names]
    texts = {each.label: _in_words(each, getattr(settings, each.name)) for each in declared}
    return " · ".join(f"{label}: {text}" for label, text in texts.items() if text)


def _in_words(setting: Setting, value: object) -> str:
    """The user's own text stays as it was typed."""
    if value is None:
        return "Auto"
    if isinstance(value, tuple):
        return listing(value, 50)
    if isinstance(value, str) and not setting.choices and not value.isspace():
        return _SIGNS.get(value, value)
    return spelled(value)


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
