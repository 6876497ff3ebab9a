"""Where the values that models see are not the file's own."""

import numpy as np

from featurelens.data.dataset import Dataset


def has_logged_target(data: Dataset) -> bool:
    return data.transform is not None and data.transform.recipe.target_offset is not None


def in_target_units(data: Dataset, amounts: np.ndarray) -> np.ndarray:
    return data.transform.recipe.to_amounts(amounts) if data.transform else amounts


def feature_label(data: Dataset, feature: int) -> str:
    """Its name, with what preparation has made of its unit."""
    name = data.features[feature]
    if data.transform is None or data.origin is None:
        return name
    recipe = data.transform.recipe
    if data.origin.features[feature] not in recipe.columns:
        return name
    steps = {"normalised": recipe.normalize != "none", "log2": recipe.log, "adjusted": bool(recipe.covariates)}
    taken = [step for step, done in steps.items() if done]
    return f"{name} ({', '.join(taken)})" if taken else name
