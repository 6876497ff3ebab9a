"""Which files of a folder may be images, and what their paths say about their classes."""

import os
import re
from collections import Counter, defaultdict
from pathlib import Path, PurePosixPath

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.data.reading import limits
from featurelens.data.reading.names import natural, words

SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".pgm", ".ppm", ".pbm", ".pnm"),
    *(".bmp", ".tif", ".tiff", ".gif", ".webp", ".heic"),
)
_CLUTTER = {"__macosx", "thumbs.db", "desktop.ini", "@eadir", "$recycle.bin"}
_SPLITS = {"train", "training", "test", "testing", "val", "valid", "validation", "dev", "eval", "pred"}
# Tried in turn: Ada_Lovelace_0001, cat.12 and s1_3; then subject01.happy; then cat12.
_PREFIXES = (r"(.+?)[-_. (]+[0-9]+\)?$", r"([^-_. ]+)[-_. ]", r"([^0-9]+)[0-9]")


def list_files(root: Path, progress: Progress) -> tuple[list[str], dict[str, str]]:
    """Paths from the root, in natural order, without hidden files; and why any subfolder could not be read.

    No folder is entered twice.
    """
    real_root = root.resolve()
    seen = {real_root, *real_root.parents}
    files, unreadable, waiting = [], {}, [""]
    while waiting:
        folder = waiting.pop()
        try:
            entries = sorted(os.scandir(root / folder), key=lambda entry: entry.name)
        except OSError as error:
            if not folder:
                raise
            unreadable[folder] = error.strerror or str(error)
            continue
        for entry in entries:
            progress.report(0, "Looking for images")
            if entry.name.startswith(".") or entry.name.lower() in _CLUTTER:
                continue
            if _is_file(entry):
                files.append(folder + entry.name)
            elif os.path.isdir(entry):
                real = Path(entry).resolve()
                if real not in seen and not (entry.is_symlink() and real.is_relative_to(real_root)):
                    seen.add(real)
                    waiting.append(f"{folder}{entry.name}/")
            if len(files) > limits.IMAGES:
                raise InputError(f"The folder has over {limits.IMAGES:,} files, which is the limit; open a part of it.")
    return sorted(files, key=natural), unreadable


def _is_file(entry: os.DirEntry[str]) -> bool:
    """Also where its folder may be listed but not entered, so that the failure to open it is reported."""
    return entry.is_file(follow_symlinks=False) or os.path.isfile(entry)


def labels_inside(root: Path) -> Path | None:
    return min(root.glob("[Ll]abels.[ct]sv"), default=None)


def classes_by_folder(files: list[str]) -> list[str | None] | None:
    """By the first level of subfolders that tells the images apart, other than by training and test set."""
    parents = [PurePosixPath(file).parent.parts for file in files]
    renamed = _split_folders(set(parents))
    folders = [
        [name for depth, part in enumerate(parts, 1) if (name := renamed.get(parts[:depth], part))] for parts in parents
    ]
    for level in range(max(map(len, folders))):
        classes = [parts[level] if level < len(parts) else None for parts in folders]
        if len(set(classes) - {None}) > 1:
            return classes
    return None


def _split_folders(parents: set[tuple[str, ...]]) -> dict[tuple[str, ...], str]:
    """The paths of the folders that part training from test images, each with the class that it also names, if any.

    A name alone is not enough: there are buses and trains, tests and controls, valid and invalid tickets.
    """
    children: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for parts in parents:
        for depth, name in enumerate(parts):
            children[parts[:depth]].add(name)
    splits: dict[tuple[str, ...], str] = {}
    for parent, siblings in children.items():
        marked = {name for name in siblings if _split_words(name)}
        inner = {name: children.get((*parent, name), set()) for name in marked}
        several = len({_split_words(name) for name in marked}) > 1
        if several and (marked == siblings or any(inner.values())):
            splits |= {(*parent, name): rest for name, rest in _classes_in_names(marked).items()}
        for name in marked:
            holds_its_siblings = inner[name] & (siblings - marked)  # as a test set beside the classes does
            unpacked_twice = siblings == set(parent[-1:]) and inner[name]
            if holds_its_siblings or unpacked_twice:
                splits[(*parent, name)] = ""
    return splits


def _split_words(name: str) -> frozenset[str]:
    return frozenset(_SPLITS.intersection(words(name)))


def _classes_in_names(splits: set[str]) -> dict[str, str]:
    """cat and dog from train_cat, train_dog, test_cat and test_dog; nothing from seg_train and seg_test."""
    rests = {name: "_".join(word for word in words(name) if word not in _SPLITS) for name in splits}
    times = Counter(rests.values())
    return rests if len(times) > 1 and min(times.values()) > 1 else dict.fromkeys(splits, "")


def classes_by_name(files: list[str], notes: list[str]) -> list[str | None] | None:
    # Only an image format's name is an extension: in person01.calm the ending is part of the name.
    paths = [PurePosixPath(file) for file in files]
    names = [path.stem if path.suffix.lower() in SUFFIXES else path.name for path in paths]
    for prefix in _PREFIXES:
        starts = [found[1] for name in names if (found := re.match(prefix, name))]
        if len(starts) == len(files) and 2 <= len(set(starts)) <= len(files) / 2:
            notes.append(f"Classes were taken from the start of the file names, such as {starts[0]} for {files[0]}.")
            return list(starts)
    return None
