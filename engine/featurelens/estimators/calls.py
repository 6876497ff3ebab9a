"""What every call from somebody else's program goes through."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from numbers import Integral
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.utils import check_array

from featurelens.base.errors import InputError
from featurelens.base.settings import AUTO, Setting, Settings
from featurelens.base.threads import CORES, using_cores

Kind = TypeVar("Kind", bound=Settings)


@contextmanager
def engine(n_jobs: int | None = -1) -> Iterator[None]:
    """Threads are counted as joblib counts them, and what the engine refuses is a ValueError."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise ValueError(f"n_jobs must be a number of threads, or -1 for one on each core, not {n_jobs!r}.")
    jobs = int(n_jobs or 1)
    try:
        with using_cores(jobs if jobs > 0 else max(CORES + 1 + jobs, 1)):
            yield
    except InputError as error:
        raise ValueError(str(error)) from None


def as_frame(X: Any, fewest_rows: int = 1) -> pd.DataFrame:
    """Any table or two-dimensional array, with its values' own types."""
    if hasattr(X, "columns") and not isinstance(X, pd.DataFrame):  # Polars' and Arrow's tables
        X = pa.table(X).to_pandas()
    if np.ma.isMaskedArray(X) and X.ndim == 2:  # scikit-learn's check would uncover the masked values
        X = pd.DataFrame(X)
    if isinstance(X, pd.DataFrame):
        if len(X) < fewest_rows or X.empty:
            raise ValueError(f"X has {len(X)} sample(s) and {X.shape[1]} feature(s), which is too few.")
        return X
    dtype = object if isinstance(X, list | tuple) else None  # or one word would turn all its numbers into text
    array = check_array(X, dtype=dtype, ensure_all_finite=False, ensure_min_samples=fewest_rows, input_name="X")
    return pd.DataFrame(array, copy=False)


def settings_from(kind: type[Kind], given: Mapping[str, Any], features: Sequence[str] = ()) -> Kind:
    """They may be numpy's scalars and any kind of list. In a list, a number is the position of one of `features`."""
    declared = kind.settings()
    for name in given:
        if name not in declared:
            raise InputError(f"There is no setting {name!r} here; choose from {', '.join(declared)}.")
    return kind(**{name: _value(declared[name], value, features) for name, value in given.items()})


def _value(setting: Setting, value: Any, features: Sequence[str]) -> Any:
    if isinstance(value, np.generic | np.ndarray | pd.Index | pd.Series):
        value = value.tolist()
    if setting.kind is tuple:
        return setting.default if value is None else _names(setting, value, features)
    is_text = setting.kind is str and not setting.choices
    return None if setting.optional and not is_text and value == AUTO else value


def _names(setting: Setting, value: Any, features: Sequence[str]) -> tuple[str, ...]:
    items = value if isinstance(value, Collection) and not isinstance(value, str) else [value]
    names = [_name(setting, item, features) for item in items]
    return tuple(sorted(names) if isinstance(value, set | frozenset) else names)  # a set's order changes between runs


def _name(setting: Setting, item: Any, features: Sequence[str]) -> str:
    if isinstance(item, str) or not features:
        return str(item)
    if isinstance(item, bool) or not isinstance(item, Integral) or not 0 <= int(item) < len(features):
        raise InputError(f"{setting.name} must list the names or positions of features, and {item!r} is neither.")
    return features[int(item)]
