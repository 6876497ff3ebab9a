"""What a trained model knows of its input, so that new rows are coded exactly as its training rows were."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.base.words import count, listing
from featurelens.data.contents import ColumnType, Format
from featurelens.data.dataset import Dataset
from featurelens.data.reading.formats.pixels import pixel_names
from featurelens.data.reading.names import plain, quoted
from featurelens.data.reading.roles.variables import Variable
from featurelens.data.reading.table import Table
from featurelens.data.reading.values.categories import folded
from featurelens.data.reading.values.columns import type_columns
from featurelens.data.reading.values.missing import MISSING, MISSING_NUMBER
from featurelens.data.reading.values.numbers import value_of
from featurelens.data.source import Source
from featurelens.data.transform import Recipe, Transform

UNSEEN = "(unseen)"
FAR = 0.5  # of the training range's width, beyond either of its ends


class Coded(NamedTuple):
    """Values as a dataset holds them, with sentences on those that the training rows did not prepare for."""

    values: np.ndarray
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class Schema:
    """The columns that a model reads, in the order of its X. It holds no rows.

    levels     the values of each text feature; none for a number. Any other value is coded as one more level.
    low, high  each feature's range in training.
    no_label   numbers in the target that stand for no value.
    id         the column that named the rows, if one did.
    format     the reading choices that the user made; `detected` has what was found filled in.
    unnamed    how many columns the file had, if it had no header, so that they are known only by their positions.
    optional   features that new rows may partly lack, since they only tell how deeply a row was counted.
    preparing  how the features are made from the file's own columns, where they were prepared.
    recipe     how the target was prepared, if it was.
    """

    features: tuple[str, ...]
    types: tuple[ColumnType, ...]
    levels: tuple[tuple[str, ...], ...]
    low: np.ndarray
    high: np.ndarray
    target: str | None = None
    target_type: ColumnType = "numeric"
    classes: tuple[str, ...] = ()
    no_label: tuple[str, ...] = ()
    id: str = ""
    image_shape: tuple[int, ...] | None = None
    format: Format = field(default_factory=Format)
    detected: Format = field(default_factory=Format)
    unnamed: int = 0
    optional: np.ndarray | None = None
    preparing: "Preparing | None" = None
    recipe: Recipe | None = None

    @classmethod
    def of(cls, data: Dataset, source: Source | None = None) -> "Schema":
        """For all the features of `data`, which may be some of those of a `source`."""
        schema = cls(
            features=data.features,
            types=tuple("categorical" if text else "numeric" for text in data.is_text),
            levels=tuple(data.levels.get(feature, ()) for feature in range(data.n_features)),
            low=np.fmin.reduce(data.X, axis=0).astype(float),
            high=np.fmax.reduce(data.X, axis=0).astype(float),
            target=data.target,
            target_type="categorical" if data.classes else "numeric",
            classes=data.classes,
            image_shape=data.image_shape,
            preparing=Preparing.of(data, source),
            recipe=data.transform.recipe.for_target() if data.transform else None,
        )
        return schema._read_from(source) if source else schema

    def _read_from(self, source: Source) -> "Schema":
        contents = source.contents
        plain_types = {column.name: column.type for column in source.columns if column.type in ("numeric", "date")}
        # The user's paths and the names of their samples are no part of a model.
        format, detected = (replace(each, labels=None, skip=()) for each in (contents.format, contents.detected))
        has_names = detected.header != 0 or detected.transpose
        described = zip(self.features, self.types, self.levels, strict=True)
        return replace(
            self,
            types=tuple(type if levels else plain_types.get(name, type) for name, type, levels in described),
            target_type=plain_types.get(self.target or "", "categorical"),
            no_label=source.settled.no_label or (),
            id=source.settled.id or "",
            image_shape=contents.image_shape,
            format=format,
            detected=detected,
            unnamed=0 if has_names else len(contents.types) - len(contents.labels),
        )

    @property
    def inputs(self) -> "Schema":
        """The schema of the columns that new rows must have: its own, unless its features are prepared from others."""
        return self.preparing.inputs if self.preparing else self

    @property
    def column_types(self) -> dict[str, ColumnType]:
        """Of the features and the target, by name."""
        types = {} if self.image_shape else dict(zip(self.inputs.features, self.inputs.types, strict=True))
        return types | ({self.target: self.target_type} if self.target else {})

    def code(self, frame: pd.DataFrame) -> Coded:
        """The X of a frame that has the features among its columns, in any order and letter case."""
        if self.preparing:
            return self.preparing.apply(self.inputs.code(frame))
        X = np.empty((len(frame), len(self.features)), np.float32 if self.image_shape else float, order="F")
        unseen: dict[str, Counter[str]] = {}
        unreadable: dict[str, Counter[str]] = {}
        for feature, position in enumerate(self._find(frame.columns)):
            if position is None:
                X[:, feature] = np.nan
                continue
            name, column = self.features[feature], frame.iloc[:, position]
            if self.types[feature] == "categorical":
                X[:, feature], unseen[name] = _level_codes(column, self.levels[feature])
            else:
                X[:, feature] = self._numbers(column, self.types[feature])
                unreadable[name] = _unreadable(column, X[:, feature])
        notes = (
            *_notes_on_values("Unseen in training, and taken as rare", unseen),
            *_notes_on_values("Not a number or a date as in training, and taken as missing", unreadable),
            *self._notes_on_numbers(X),
        )
        return Coded(X, notes)

    def code_pixels(self, pixels: np.ndarray) -> Coded:
        """The X of images of `image_shape`, which are one to a row."""
        assert self.image_shape is not None
        if self.preparing and self.preparing.transform.recipe.covariates:
            raise InputError("These pixels were adjusted for covariates, so new images cannot be prepared alike.")
        if self.preparing:
            return self.preparing.apply(self.inputs.code_pixels(pixels))
        names = pixel_names(self.image_shape)
        if names != self.features:
            pixels = pixels[:, pd.Index(names).get_indexer(pd.Index(self.features))]
        return Coded(np.require(pixels, np.float32, ["F", "W"]))

    def code_target(self, frame: pd.DataFrame) -> Coded | None:
        """The y of a frame, if it has the target. A class that training never saw is missing."""
        (position,) = find_columns([self.target or ""], frame.columns)
        if not self.target or position is None:
            return None
        column = frame.iloc[:, position]
        if self.no_label:
            column = column.mask(np.isin(self._numbers(column, "numeric"), [float(code) for code in self.no_label]))
        if not self.classes:
            amounts = self._numbers(column, self.target_type)
            return Coded(self.recipe.from_target(amounts) if self.recipe else amounts)
        y, unseen = _level_codes(column, self.classes)
        y[y == len(self.classes)] = np.nan
        if not (unseen := Counter({value: rows for value, rows in unseen.items() if value not in MISSING_NUMBER})):
            return Coded(y)
        rows, values = count(unseen.total(), "row"), listing(list(map(quoted, unseen)), 3)
        return Coded(y, (f"Left out of the score: {rows} whose {self.target} the model never saw ({values}).",))

    def amounts(self, predictions: np.ndarray) -> np.ndarray:
        """Predicted or coded amounts, in the target's own unit."""
        return self.recipe.to_amounts(predictions) if self.recipe else predictions

    def positions(self, columns: Iterable[Any]) -> list[int]:
        """Where the inputs are among these columns. Those that are needed and not there are refused by name."""
        return [position for position in self.inputs._find(columns) if position is not None]

    def _find(self, columns: Iterable[Any]) -> list[int | None]:
        found = find_columns(self.features, columns)
        lacking = np.array([position is None for position in found], bool)
        if self.optional is not None and lacking[self.optional].sum() <= len(self.optional) / 2:
            lacking[self.optional] = False
        if absent := [repr(self.features[feature]) for feature in np.flatnonzero(lacking)]:
            raise InputError(
                f"The new rows lack {count(len(absent), 'column')} that the model needs: {listing(absent, 10)}; "
                "check the spelling and the header row."
            )
        return found

    def _numbers(self, column: pd.Series, type: ColumnType) -> np.ndarray:
        """Dates count days. Text is read as the cells of a file are."""
        values: Any = column.array
        if isinstance(column.dtype, pd.DatetimeTZDtype):
            values = column.dt.tz_convert(None).array
        elif not (column.dtype.kind == "M" if type == "date" else column.dtype.kind in "biuf"):
            table = Table(names=["cells"], columns=[pa.chunked_array([pa.array(column.astype("str"), pa.string())])])
            zeroed = ("cells",) if find_columns([str(column.name)], self.detected.none_is_zero) != [None] else ()
            format = Format(decimal=self.detected.decimal, date_order=self.detected.date_order, none_is_zero=zeroed)
            values = type_columns(table, format, {"cells": type}, Progress())[0].values
        numbers = Variable("", type, values).numbers
        return np.where(np.isinf(numbers), np.nan, numbers)

    def _notes_on_numbers(self, X: np.ndarray) -> list[str]:
        names, notes = np.array(self.features, object), []
        margin = FAR * (self.high - self.low)
        far = np.count_nonzero((self.low - margin > X) | (self.high + margin < X), axis=0)
        far[[type == "categorical" for type in self.types]] = 0
        if far.any():
            worst = [f"{names[j]} ({far[j]:,})" for j in np.argsort(-far, kind="stable") if far[j]]
            notes.append(f"Far outside the training range: {count(int(far.sum()), 'value')}, in {listing(worst)}.")
        if len(X) > 1 and (empty := np.isnan(X).all(axis=0)).any():
            notes.append(f"No row has a value of {listing(list(names[empty]))}.")
        return notes


@dataclass(frozen=True, eq=False, kw_only=True)
class Preparing:
    """`inputs` are the columns that the `transform` reads, covariates last; `outputs` are the model's features."""

    inputs: Schema
    transform: Transform
    outputs: np.ndarray

    @classmethod
    def of(cls, data: Dataset, source: Source | None) -> "Preparing | None":
        if data.origin is None or data.transform is None:
            return None
        read = data.transform.inputs(data.origin.features)
        transform, outputs = data.transform.only(read), np.searchsorted(read, data.origin.features)
        recipe, own = transform.recipe, data.origin.data.with_features(read)
        if recipe.covariates and data.origin.covariates is not None:
            own = _with_covariates(own, recipe, data.origin.covariates)
        inputs = Schema.of(own, source)
        if recipe.normalize != "none":  # then a value's size by itself says nothing
            inputs.low[recipe.columns], inputs.high[recipe.columns] = -np.inf, np.inf
        if recipe.normalize == "total":
            inputs = replace(inputs, optional=np.setdiff1d(recipe.columns, outputs))
        return cls(inputs=inputs, transform=transform, outputs=outputs)

    def apply(self, coded: Coded) -> Coded:
        first_covariate = coded.values.shape[1] - len(self.transform.recipe.covariates)
        prepared = self.transform.apply(coded.values, coded.values[:, first_covariate:])
        return Coded(prepared.T.take(self.outputs, axis=0).T, coded.notes)


def _with_covariates(data: Dataset, recipe: Recipe, coded: np.ndarray) -> Dataset:
    numbered = enumerate(recipe.covariates, data.n_features)
    return replace(
        data,
        X=np.hstack([data.X, coded]),
        features=(*data.features, *(covariate.name for covariate in recipe.covariates)),
        levels={**data.levels, **{feature: covariate.levels for feature, covariate in numbered if covariate.levels}},
    )


def with_unseen_levels(data: Dataset) -> Dataset:
    """With one more level in each text feature, which no row has. What is fitted on it can so take any new value."""
    return replace(data, levels={feature: (*levels, UNSEEN) for feature, levels in data.levels.items()})


def find_columns(names: Sequence[str], columns: Iterable[Any]) -> list[int | None]:
    """The position of each name: as it is written, or else in another letter case."""
    return _matches(names, [str(column) for column in columns], (str, lambda name: plain(name).casefold()))


def _matches(wanted: Sequence[str], known: Sequence[str], keys: Iterable[Callable[[str], Any]]) -> list[int | None]:
    """For each that is wanted, the position of the only known one with the same key, by the first key that has one."""
    found: list[int | None] = [None] * len(wanted)
    for key in keys:
        if None not in found:
            break
        known_keys = list(map(key, known))
        times = Counter(known_keys)
        positions = {each: position for position, each in enumerate(known_keys) if times[each] == 1}
        found = [positions.get(key(name)) if at is None else at for name, at in zip(wanted, found, strict=True)]
    return found


def _level_codes(column: pd.Series, levels: tuple[str, ...]) -> tuple[np.ndarray, Counter[str]]:
    """Each row's position among the levels, or one past them; and how many rows have each value that is no level."""
    codes, values = pd.factorize(column)
    written = list(map(str, values))
    rows = np.bincount(codes + 1, minlength=len(values) + 1)[1:]
    positions = np.full(len(values) + 1, np.nan)  # the last is for missing cells, whose code is -1
    unseen: Counter[str] = Counter()
    keys = (str, plain, lambda text: folded(plain(text)), lambda text: _as_number(plain(text)))
    for value, level in enumerate(_matches(written, levels, keys)):
        if level is not None:
            positions[value] = level
        elif (spelling := plain(written[value])) not in MISSING:
            positions[value] = len(levels)
            unseen[spelling] += int(rows[value])
    return positions[codes], unseen


def _as_number(spelling: str) -> float | str:
    """The same for 1, 1.0, 01 and true, which programs write for one another. Long digits are a key, not a number."""
    truth = {"true": 1.0, "false": 0.0}.get(spelling.lower())
    if truth is not None:
        return truth
    is_figure = len(spelling) < 16 and not spelling.strip("+-.,0123456789")
    return value_of(spelling) if is_figure and not np.isnan(value_of(spelling)) else spelling


def _unreadable(column: pd.Series, numbers: np.ndarray) -> Counter[str]:
    """How many rows have each value that gave no number, though it does not stand for a missing one."""
    gaps = np.isnan(numbers)
    if not gaps.any():
        return Counter()
    spellings = (plain(str(value)) for value in column[gaps].dropna())
    return Counter(spelling for spelling in spellings if spelling not in MISSING_NUMBER)


def _notes_on_values(opening: str, by_column: dict[str, Counter[str]]) -> list[str]:
    columns = [
        f"{name} ({values.total():,}, such as {quoted(values.most_common(1)[0][0])})"
        for name, values in by_column.items()
        if values
    ]
    total = sum(values.total() for values in by_column.values())
    return [f"{opening}: {count(total, 'value')}, in {listing(columns)}."] if total else []
