"""Records in a zip file, as projects and saved models hold them: JSON, with a file for each array and table."""

import json
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.feather

from featurelens.base.errors import Damaged, InputError
from featurelens.base.memory import free_memory
from featurelens.base.progress import Progress
from featurelens.base.version import VERSION
from featurelens.methods.method import Method
from featurelens.runs.comparison import method_class

Parts = dict[str, np.ndarray | pd.DataFrame]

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
class Archive:
    """One kind of file. `types` are the only classes that it can name, so opening one runs no code of its choosing."""

    noun: str
    version: int
    types: Iterable[type]
    compression: int = zipfile.ZIP_STORED

    @property
    def format(self) -> str:
        return f"featurelens-{self.noun}"

    @property
    def manifest(self) -> str:
        return f"{self.noun}.json"

    def write(self, file: BinaryIO, records: dict[str, Any], progress: Progress) -> None:
        parts: Parts = {}
        manifest = {"format": self.format, "version": self.version, "written_by": VERSION}
        manifest |= {key: _encode(record, parts) for key, record in records.items()}
        with zipfile.ZipFile(file, "w", self.compression) as archive:
            # Without the time of day, so that the same records make the same bytes.
            archive.writestr(zipfile.ZipInfo(self.manifest), json.dumps(manifest), zipfile.ZIP_DEFLATED)
            for done, (name, part) in enumerate(parts.items()):
                progress.report(done / len(parts), f"Saving the {self.noun}")
                with archive.open(name, "w", force_zip64=True) as member:
                    if isinstance(part, pd.DataFrame):
                        pyarrow.feather.write_feather(part, member, compression="uncompressed")
                    else:
                        np.lib.format.write_array(member, part, allow_pickle=False)

    def is_kind_of(self, path: Path) -> bool:
        """By what the file holds, whatever its extension."""
        try:
            with zipfile.ZipFile(path) as archive:
                return self.manifest in archive.namelist()
        except (OSError, *_DAMAGE):
            return False

    @contextmanager
    def reading(self, path: Path, progress: Progress) -> Iterator[dict[str, Any]]:
        """The manifest with its records rebuilt. Whatever they make fail inside the block counts as damage too."""
        try:
            yield self._read(path, progress)
        except MemoryError as error:  # Arrow's own is among its other errors, so this comes first
            raise InputError(
                f"{path.name} needs more memory than is free; close other programs and try again."
            ) from error
        except _DAMAGE as error:
            raise Damaged(f"{path.name} is damaged, or is not a FeatureLens {self.noun}; open another copy.") from error
        except OSError as error:
            raise InputError(f"Could not read {path} ({error.strerror or error}).") from error

    def _read(self, path: Path, progress: Progress) -> dict[str, Any]:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > free_memory() / 2:
                raise MemoryError
            manifest = json.loads(archive.read(self.manifest))
            if manifest["format"] != self.format:
                raise ValueError("another program's file")
            if manifest["version"] > self.version:
                raise InputError(f"{path.name} was saved by a newer FeatureLens; update FeatureLens to open it.")
            progress.report(0, f"Opening the {self.noun}")

            def read_part(name: str) -> np.ndarray | pd.DataFrame:
                progress.check()
                if name.endswith(".arrow"):
                    return pyarrow.feather.read_feather(pa.BufferReader(archive.read(name)))
                with archive.open(name) as member:
                    return np.lib.format.read_array(member, allow_pickle=False)

            types = {kind.__name__: kind for kind in self.types}
            return {key: _decode(value, types, read_part) for key, value in manifest.items()}


def records_of(*modules: Any) -> list[type]:
    """The dataclasses that these modules define or import."""
    found = (kind for module in modules for kind in vars(module).values())
    return [kind for kind in found if isinstance(kind, type) and is_dataclass(kind)]


def fields_of(record: Any) -> dict[str, Any]:
    return {item.name: getattr(record, item.name) for item in fields(record)}


def _encode(value: Any, parts: Parts) -> Any:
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
        return kind | _encode(fields_of(value), parts)
    return value.item() if isinstance(value, np.generic) else value


def _decode(value: Any, types: dict[str, type], read_part: Callable[[str], Any]) -> Any:
    if isinstance(value, list):
        return tuple(_decode(item, types, read_part) for item in value)
    if not isinstance(value, dict):
        return value
    if "numbers" in value:
        return np.array(value["numbers"], float)
    if "file" in value:
        return read_part(value["file"])
    items = {key: _decode(item, types, read_part) for key, item in value["map"].items()}
    if "method" in value:
        return method_class(value["method"])(**items)
    return types[value["type"]](**items) if "type" in value else items
