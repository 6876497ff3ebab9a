"""Which files of a folder may be images, and what their paths say about their classes."""

import os
import re
from pathlib import Path, PurePosixPath

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.data.reading import limits
from featurelens.data.reading.names import natural, words

_CLUTTER = {"__macosx", "thumbs.db", "desktop.ini", "@eadir", "$recycle.bin"}
_SPLITS = {"train", "training", "test", "testing", "val", "valid", "validation", "pred"}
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


def labels_inside(root: Path) -> Path | None:
    return min(root.glob("[Ll]abels.[ct]sv"), default=None)


def classes_by_folder(files: list[str]) -> list[str | None] | None:
    """By the first level of subfolders that tells the images apart, other than by training and test set."""
    parents = [PurePosixPath(file).parent.parts for file in files]
    marks = {part: _SPLITS.intersection(words(part)) for parts in set(parents) for part in parts}
    # One such word alone may belong to the classes: bus and train, test_positive and test_negative.
    several = len(set().union(*marks.values())) > 1
    splits = {part for part, found in marks.items() if (several and found) or part.lower() in _SPLITS - {"train"}}
    folders = [[part for part in parts if part not in splits] for parts in parents]
    for level in range(max(map(len, folders))):
        classes = [parts[level] if level < len(parts) else None for parts in folders]
        if len(set(classes) - {None}) > 1:
            return classes
    return None


def classes_by_name(files: list[str], notes: list[str]) -> list[str | None] | None:
    paths = [PurePosixPath(file) for file in files]
    for prefix in _PREFIXES:
        starts = [found[1] for path in paths if (found := re.match(prefix, path.stem))]
        if len(starts) == len(files) and 2 <= len(set(starts)) <= len(files) / 2:
            notes.append(f"Classes were taken from the start of the file names, such as {starts[0]} for {files[0]}.")
            return list(starts)
    return None
