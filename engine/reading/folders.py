"""Which files of a folder may be images, and what their paths say about their classes."""

import os
import re
from pathlib import Path, PurePosixPath

from engine.errors import InputError
from engine.progress import Progress
from engine.reading import limits
from engine.reading.names import natural

_CLUTTER = {"__macosx", "thumbs.db", "desktop.ini", "@eadir", "$recycle.bin"}
_SPLITS = {"train", "training", "test", "testing", "val", "valid", "validation"}
# Tried in turn: Ada_Lovelace_0001, cat.12 and s1_3; then subject01.happy; then cat12.
_PREFIXES = (r"(.+?)[-_. (]+[0-9]+\)?$", r"([^-_. ]+)[-_. ]", r"([^0-9]+)[0-9]")


def list_files(root: Path, progress: Progress) -> list[str]:
    """Paths from the root, in natural order, without hidden files. No folder is entered twice."""
    real_root = root.resolve()
    seen = {real_root, *real_root.parents}
    files, waiting = [], [""]
    while waiting:
        folder = waiting.pop()
        for entry in sorted(os.scandir(root / folder), key=lambda entry: entry.name):
            progress.report(0, "Looking for images")
            if entry.name.startswith(".") or entry.name.lower() in _CLUTTER:
                continue
            if os.path.isfile(entry):
                files.append(folder + entry.name)
            elif os.path.isdir(entry):
                real = Path(entry).resolve()
                if real not in seen and not (entry.is_symlink() and real.is_relative_to(real_root)):
                    seen.add(real)
                    waiting.append(f"{folder}{entry.name}/")
            if len(files) > limits.IMAGES:
                raise InputError(f"The folder has over {limits.IMAGES:,} files, which is the limit; open a part of it.")
    return sorted(files, key=natural)


def find_classes(files: list[str], notes: list[str]) -> list[str | None] | None:
    """By the first level of subfolders that tells the images apart, or else by the start of their names."""
    paths = [PurePosixPath(file) for file in files]
    folders = [[part for part in path.parent.parts if part.lower() not in _SPLITS] for path in paths]
    for level in range(max(map(len, folders))):
        classes = [parts[level] if level < len(parts) else None for parts in folders]
        if len(set(classes) - {None}) > 1:
            return classes
    for prefix in _PREFIXES:
        starts = [found[1] for path in paths if (found := re.match(prefix, path.stem))]
        if len(starts) == len(files) and 2 <= len(set(starts)) <= len(files) / 2:
            notes.append(f"Classes were taken from the start of the file names, such as {starts[0]} for {files[0]}.")
            return list(starts)
    return None
