"""Projects: the data, its roles and the runs in one zip file. docs/project-format.md describes it."""

import json
import os
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.feather

from featurelens.base.errors import Clash, Damaged, InputError
from featurelens.base.memory import free_memory
from featurelens.base.progress import Progress
from featurelens.base.version import VERSION
from featurelens.data.contents import Contents, Format
from featurelens.data.reading import assign, reassign
from featurelens.data.source import Flag, Roles, Source
from featurelens.methods.method import Method
from featurelens.methods.reductions.shared import maps
from featurelens.runs import records
from featurelens.runs.comparison import method_class
from featurelens.runs.running import Run
from featurelens.scoring import measures, selections
from featurelens.writing.files import replacing
from featurelens.writing.migration import from_version_1

SUFFIX = ".featurelens"
FORMAT = "featurelens-project"
FORMAT_VERSION = 2
MANIFEST = "project.json"

_RECORDS = (measures, selections, maps, records)
# The only classes that a file can name, so that opening one runs no code of its choosing.
_TYPES = {
    kind.__name__: kind
    for kind in (*(kind for module in _RECORDS for kind in vars(module).values()), Contents, Format, Roles, Flag)
    if isinstance(kind, type) and is_dataclass(kind)
}
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    pa.ArrowException,
    EOFError,
    LookupError,
    TypeError,
    ValueError,
    AttributeError,
    RuntimeError,
)


@dataclass(frozen=True)
class Project:
    """`source` is the one in use; runs may have been made with other roles for the same contents."""

    source: Source
    runs: Sequence[Run] = ()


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
    parts: dict[str, np.ndarray | pd.DataFrame] = {}
    manifest = {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "written_by": VERSION,
        "contents": _encode(contents if with_contents else None, parts),
        "sources": [_encode(_describe(source), parts) for source in sources],
        "runs": [_encode(_fields(run) | {"source": sources.index(run.source)}, parts) for run in project.runs],
    }
    with replacing(path, contents) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(MANIFEST, json.dumps(manifest), zipfile.ZIP_DEFLATED)
        for done, (name, part) in enumerate(parts.items()):
            progress.report(done / len(parts), "Saving the project")
            with archive.open(name, "w", force_zip64=True) as member:
                if isinstance(part, pd.DataFrame):
                    pyarrow.feather.write_feather(part, member, compression="uncompressed")
                else:
                    np.lib.format.write_array(member, part, allow_pickle=False)
        if last_seen and stamp(path) not in (None, last_seen):
            raise Clash(f"{path.name} was saved from somewhere else after this window opened or saved it.")


def load(path: Path, progress: Progress, contents: Contents | None = None) -> Project:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > free_memory() / 2:
                raise MemoryError
            manifest = json.loads(archive.read(MANIFEST))
            if manifest["format"] != FORMAT:
                raise ValueError("another program's file")
            if manifest["version"] > FORMAT_VERSION:
                raise InputError(f"{path.name} was saved by a newer FeatureLens; update FeatureLens to open it.")
            progress.report(0, "Opening the project")
            saved = {key: _decode(manifest[key], archive, progress) for key in ("contents", "sources", "runs")}
        sources = [_restore(contents or saved["contents"], **source) for source in saved["sources"]]
        runs = [Run(**(run | {"source": sources[run["source"]]})) for run in saved["runs"]]
        return Project(sources[0], list(map(from_version_1, runs)) if manifest["version"] == 1 else runs)
    except MemoryError as error:  # Arrow's own is among its other errors, so this comes first
        raise InputError(f"{path.name} needs more memory than is free; close other programs and try again.") from error
    except _DAMAGE as error:
        raise Damaged(f"{path.name} is damaged, or is not a FeatureLens project; open another copy.") from error
    except OSError as error:
        raise InputError(f"Could not read {path} ({error.strerror or error}).") from error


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


def _fields(value: Any) -> dict[str, Any]:
    return {item.name: getattr(value, item.name) for item in fields(value)}


def _encode(value: Any, parts: dict[str, np.ndarray | pd.DataFrame]) -> Any:
    """JSON for a value. Its arrays and tables go into `parts`, under the names of their files."""
    if isinstance(value, np.ndarray) and value.ndim == 1 and len(value) <= 100 and value.dtype == float:
        return {"numbers": value.tolist()}  # a path has thousands of these, too many for a file each
    if isinstance(value, np.ndarray | pd.DataFrame):
        name = f"parts/{len(parts)}.{'npy' if isinstance(value, np.ndarray) else 'arrow'}"
        parts[name] = value
        return {"file": name}
    if isinstance(value, tuple | list):
        return [_encode(item, parts) for item in value]
    if isinstance(value, dict):
        return {"map": {key: _encode(item, parts) for key, item in value.items()}}
    if is_dataclass(value):
        kind = {"method": value.id()} if isinstance(value, Method) else {"type": type(value).__name__}
        return kind | _encode(_fields(value), parts)
    return value.item() if isinstance(value, np.generic) else value


def _decode(value: Any, archive: zipfile.ZipFile, progress: Progress) -> Any:
    if isinstance(value, list):
        return tuple(_decode(item, archive, progress) for item in value)
    if not isinstance(value, dict):
        return value
    if "numbers" in value:
        return np.array(value["numbers"], float)
    if "file" in value:
        progress.check()
        if value["file"].endswith(".arrow"):
            return pyarrow.feather.read_feather(pa.BufferReader(archive.read(value["file"])))
        with archive.open(value["file"]) as member:
            return np.lib.format.read_array(member, allow_pickle=False)
    items = {key: _decode(item, archive, progress) for key, item in value["map"].items()}
    if "method" in value:
        return method_class(value["method"])(**items)
    return _TYPES[value["type"]](**items) if "type" in value else items
