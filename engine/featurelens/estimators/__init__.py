"""The engine behind scikit-learn's conventions. docs/python.md describes it."""

from featurelens.estimators.reducer import Reducer
from featurelens.estimators.saved import load
from featurelens.estimators.selector import Selector

__all__ = ["Reducer", "Selector", "load"]
