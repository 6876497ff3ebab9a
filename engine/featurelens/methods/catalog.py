"""Every method, found by looking in the methods folder."""

import importlib
import pkgutil
from functools import cache

from featurelens.base.errors import InputError
from featurelens.methods.method import Method

FAMILIES = {
    "automatic": "Automatic",
    "filters": "Filters",
    "wrappers": "Wrappers",
    "embedded": "Embedded",
    "own": "Your own",
    "reductions": "Reduction",
}


@cache
def methods() -> dict[str, type[Method]]:
    """By id, in the order in which they are listed."""
    found = [_load(module) for module in _modules().values()]
    found.sort(key=lambda method: (list(FAMILIES).index(method.family()), method.position, method.id()))
    return {method.id(): method for method in found}


def find(id: str) -> type[Method]:
    """One method, without the cost of importing the others."""
    if id not in _modules():
        raise InputError(f"There is no method {id!r}; choose from {', '.join(_modules())}.")
    return _load(_modules()[id])


@cache
def _modules() -> dict[str, str]:
    packages = [importlib.import_module(f"featurelens.methods.{family}") for family in FAMILIES]
    return {
        module.name: f"{package.__name__}.{module.name}"
        for package in packages
        for module in pkgutil.iter_modules(package.__path__)
        if not module.ispkg  # a folder holds what the family shares
    }


def _load(module: str) -> type[Method]:
    members = vars(importlib.import_module(module)).values()
    (method,) = (m for m in members if isinstance(m, type) and issubclass(m, Method) and m.__module__ == module)
    return method
