"""Files to sources."""

from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from engine.dataset import Dataset
from engine.progress import Progress
from engine.reading.pixels import pixel_names, pixel_rows
from engine.reading.samples import PREFIX, read_sample
from engine.source import Column, Contents, Format, Roles, Source


def read(location: str | Path, format: Format = Format(), progress: Progress | None = None) -> Contents:
    if str(location).startswith(PREFIX):
        return read_sample(str(location).removeprefix(PREFIX))
    path = Path(location).absolute()
    if path.is_dir() or path.suffix == ".npz":
        if path.is_dir():
            files = sorted(path.glob("*/*"))
            images, labels = np.array([Image.open(f).convert("L") for f in files]), [f.parent.name for f in files]
        else:
            images, labels = np.load(path)["X"].reshape(-1, 28, 28), np.load(path)["y"].astype(str)
        frame = pd.DataFrame({"class": pd.Categorical(labels)})
        return Contents(name=path.name, location=str(path), frame=frame, types=("categorical",), pixels=pixel_rows(images, 255), image_shape=images.shape[1:])
    frame = pd.read_csv(path, sep=";" if path.name[:4] in ("bank", "wine") else ",")
    frame = frame.astype({name: "category" for name in frame.select_dtypes("str")})
    types = tuple("categorical" if dtype == "category" else "numeric" for dtype in frame.dtypes)
    return Contents(name=path.name, location=str(path), frame=frame, types=types)


def assign(contents: Contents, roles: Roles = Roles()) -> Source:
    frame = contents.frame
    target = next(name for name in (roles.target, contents.target, frame.columns[-1]) if name is not None) or None
    columns = tuple(
        Column(n, t, "target" if n == target else "ignored" if n in roles.ignore else "feature", 0)
        for n, t in zip(frame.columns, contents.types)
    )
    parts = {}
    if target:
        if frame[target].dtype == "category" or frame[target].nunique() <= 10:
            y = frame[target].astype("category").cat
            parts = dict(y=y.codes.to_numpy(float), classes=tuple(map(str, y.categories)))
        else:
            parts = dict(y=frame[target].to_numpy(float))
    if contents.pixels is not None:
        data = Dataset(X=contents.pixels, features=pixel_names(contents.image_shape), image_shape=contents.image_shape, target=target, **parts)
    else:
        used = [frame[c.name] for c in columns if c.role == "feature"]
        X = np.array([c.cat.codes.where(c.notna()) if c.dtype == "category" else c for c in used], float).T
        levels = {j: tuple(c.cat.categories) for j, c in enumerate(used) if c.dtype == "category"}
        data = Dataset(X=X, features=tuple(c.name for c in used), levels=levels, target=target, **parts)
    return Source(contents=contents, roles=roles, columns=columns, rows=np.arange(len(frame)), data=data)


def open_source(location: str | Path, format: Format = Format(), roles: Roles = Roles(), progress: Progress | None = None) -> Source:
    return assign(read(location, format, progress), roles)


def describe(source: Source) -> dict:
    data = source.data
    classes = dict(zip(data.classes, data.class_counts.tolist()))
    return dict(rows=data.n_rows, target=data.target, task=data.task, classes=classes, notes=[], columns=[vars(c) for c in source.columns])


def sheets(path: str | Path) -> list[str]:
    return []


def first_lines(path: str | Path, format: Format, n: int) -> list[str]:
    return []
