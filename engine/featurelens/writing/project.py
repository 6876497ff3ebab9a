"""Projects: the data, its roles and the runs in one zip file. docs/project-format.md describes it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from featurelens.base.errors import Clash, InputError
from featurelens.base.progress import Progress
from featurelens.data.contents import Contents, Format
from featurelens.data.new_rows import NewRows
from featurelens.data.reading import assign, reassign
from featurelens.data.source import Flag, Roles, Source
from featurelens.methods.reductions.shared import maps
from featurelens.runs import records
from featurelens.runs.applying import Answers
from featurelens.runs.outcomes import Mapped, Outcome, Predicted
from featurelens.runs.overlap import Overlap
from featurelens.runs.running import Run
from featurelens.scoring import measures, selections
from featurelens.writing.archives import Archive, fields_of, records_of
from featurelens.writing.files import replacing
from featurelens.writing.migration import from_version_1
from featurelens.writing.model_file import MODEL

SUFFIX = ".featurelens"
PROJECT = Archive(
    noun="project",
    version=2,
    types=[*records_of(measures, selections, maps, records), Contents, Format, Roles, Flag, *MODEL.types],
)


@dataclass(frozen=True)
class Use:
    """What the user did with a run.

    threshold  a class, and the chance from which it is called.
    outcome    what the run made of new rows. They were read from `path` with this `format`, or else are the data's own.
    """

    threshold: tuple[int, float] | None = None
    outcome: Outcome | None = None
    path: str | None = None
    format: Format = field(default_factory=Format)


class Preface(NamedTuple):
    """The user's own words for the report."""

    title: str = ""
    notes: str = ""


@dataclass(frozen=True)
class Project:
    """`source` is the one in use; runs may have been made with other roles for the same contents.

    `names` are those that the user gave the runs, with "" for none. `uses` are in the same order.
    """

    source: Source
    runs: Sequence[Run] = ()
    names: Sequence[str] = ()
    uses: Sequence[Use] = ()
    preface: Preface = Preface()


class Stamp(NamedTuple):
    """What tells one saved state of a file from the next."""

    modified: int
    size: int


def stamp(path: Path) -> Stamp | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return Stamp(status.st_mtime_ns, status.st_size)


def save(
    project: Project, path: Path, progress: Progress, with_contents: bool = True, last_seen: Stamp | None = None
) -> None:
    """Without its contents the file is small, and opens only for someone who has them.

    Given the stamp that the file had when it was `last_seen`, this refuses to replace what was saved there since.
    """
    contents = project.source.contents
    sources = list(dict.fromkeys([project.source, *(run.source for run in project.runs)]))
    saved = {
        "contents": contents if with_contents else None,
        "sources": [_describe(source) for source in sources],
        "runs": [fields_of(run) | {"source": sources.index(run.source)} for run in project.runs],
        "names": list(project.names),
        "uses": [fields_of(use) | {"outcome": _describe_outcome(use)} for use in project.uses],
        "preface": project.preface,
    }
    with replacing(path, contents) as file:
        PROJECT.write(file, saved, progress)
        if last_seen and stamp(path) not in (None, last_seen):
            raise Clash(f"{path.name} was saved from somewhere else after this window opened or saved it.")


def load(path: Path, progress: Progress, contents: Contents | None = None) -> Project:
    with PROJECT.reading(path, progress) as saved:
        sources = [_restore(contents or saved["contents"], **source) for source in saved["sources"]]
        runs = [Run(**(run | {"source": sources[run["source"]]})) for run in saved["runs"]]
        if saved["version"] == 1:
            runs = list(map(from_version_1, runs))
        names = [str(name) for name in saved.get("names", ())][: len(runs)]
        uses = [
            Use(**(use | {"outcome": use["outcome"] and _restore_outcome(run, **use["outcome"])}))
            for run, use in zip(runs, saved.get("uses", ()), strict=False)
        ]
        return Project(sources[0], runs, names, uses, Preface(*saved.get("preface", ())))


def _describe_outcome(use: Use) -> dict[str, Any] | None:
    """Without what the project holds anyway: the run, and the contents of rows that are the data's own."""
    if use.outcome is None:
        return None
    new = fields_of(use.outcome.new) | ({} if use.path else {"contents": None})
    return {name: value for name, value in fields_of(use.outcome).items() if name != "run"} | {"new": new}


def _restore_outcome(run: Run, new: dict[str, Any], seen: tuple[int, bool], **parts: Any) -> Outcome:
    new["contents"] = new["contents"] or run.source.contents
    rows = NewRows(**new)
    if "map" in parts:
        return Mapped(run=run, new=rows, seen=Overlap(*seen), **parts)
    answers = Answers(*parts["predictions"])
    return Predicted(run=run, new=rows, seen=Overlap(*seen), model=parts["model"], predictions=answers)


def _describe(source: Source) -> dict[str, Any]:
    """With what each column became, so that the data is the same even where a later version would guess otherwise."""
    return {
        "roles": source.roles,
        "settled": source.settled,
        "rows": source.rows,
        "features": source.data.features,
        "changes": source.changes,
        "notes": source.notes,
        "flags": source.flags,
    }


def _restore(
    contents: Contents,
    roles: Roles,
    settled: Roles,
    features: tuple[str, ...],
    rows: np.ndarray | None = None,
    **remarks: Any,
) -> Source:
    source = reassign(contents, roles, settled, rows)
    if source.data.features != features:
        raise ValueError("the runs were made on other features")
    if rows is None:
        return _with_earlier_guesses(replace(source, changes=(), **remarks))
    return replace(source, **remarks)


def _with_earlier_guesses(source: Source) -> Source:
    """A source of the first release, which guessed no groups or times, and some other roles differently.

    Where that matters, its roles are spelled out, so that a copied command repeats its runs.
    """
    try:
        today = assign(source.contents, source.roles)
    except InputError:
        return replace(source, roles=source.settled)
    roles, flags = source.roles, source.flags
    if _variables(today) != _variables(source):
        roles = source.settled
    if (today.settled.group, today.settled.time) != (source.settled.group, source.settled.time):
        roles = replace(roles, group=source.settled.group, time=source.settled.time)
        text = f"These folds ignore {today.settled.group or today.settled.time}, so scores may be too good."
        flags += (Flag(text, "Use safer folds", source.roles, "earlier-folds"),)
    return replace(source, roles=roles, flags=flags)


def _variables(source: Source) -> tuple[Any, ...]:
    return source.data.features, source.data.target, source.data.task
