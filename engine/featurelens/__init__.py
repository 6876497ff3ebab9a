"""Feature selection and dimensionality reduction. `Selector`, `Reducer` and `load` are public; nothing else is."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from featurelens.estimators import Reducer, Selector, load

__all__ = ["Reducer", "Selector", "load"]


def __getattr__(name: str) -> Any:
    # On first use, since they bring in scikit-learn, for which `featurelens --help` must not wait.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from featurelens import estimators

    return getattr(estimators, name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
