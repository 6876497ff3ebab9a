"""Settings and their values as people read them, where the command line has names such as `log_loss`."""

import re
from typing import Any

from featurelens.base.settings import Setting, Settings
from featurelens.base.words import count, shorten

# Values whose label cannot be worked out from their name.
SPELLING = {
    "linear": "Least squares",
    "knn": "k-NN",
    "lda": "LDA",
    "svm": "SVM",
    "boosting": "Boosted trees",
    "pca": "PCA",
    "rbf": "RBF",
    "rgb": "Colour",
    "roc_auc": "ROC AUC",
    "log_loss": "Log-loss",
    "r2": "R²",
    "rmse": "RMSE",
    "mae": "MAE",
    "delta": "Least gain",
    "one_se": "One SE",
    "t_test": "t-test",
    "k": "At a given size",
    "\t": "tab",
    " ": "space",
}
SELF_EVIDENT = ("model", "metric", "kind", "direction")  # settings whose value needs no label beside it


def spelled(value: Any) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, float):
        return f"{value:.4g}"
    return SPELLING.get(value) or str(value).replace("_", " ").capitalize()


def settings_in_words(settings: Settings) -> list[str]:
    """Those that differ from the defaults: ['k-NN', '5 features', 'folds 10', 'floating']."""
    return [_in_words(settings.settings()[name], value) for name, value in settings.changed().items()]


def with_labels(text: str, settings: type[Settings]) -> str:
    """Help or a refusal, with labels in place of those names of settings and choices that are not plain words."""
    declared = settings.settings()
    labels = {name: setting.label for name, setting in declared.items() if "_" in name}
    for setting in declared.values():
        labels |= {choice: spelled(choice) for choice in setting.choices if "_" in choice}
    return re.sub(r"\w+", lambda word: labels.get(word[0], word[0]), text)


def without_flags(advice: str) -> str:
    """The engine's advice names a control and then its flag, which only the command line needs."""
    return re.sub(r" \(--[a-z-]+\)", "", advice)


def _in_words(setting: Setting, value: Any) -> str:
    label = setting.label[0].lower() + setting.label[1:] if setting.label[1:2].islower() else setting.label
    if setting.name in SELF_EVIDENT:
        return spelled(value)
    if isinstance(value, bool):
        return label if value else f"{label} off"
    if isinstance(value, tuple):
        if setting.name == "methods":
            return count(len(value), "method")
        names = shorten(value[0], 20) if len(value) == 1 else count(len(value), "feature")
        return f"on {names}" if setting.name == "features" else f"{label} {names}"
    if label == "features":
        return count(value, "feature")
    return f"{label} {shorten(value, 20) if setting.kind is str and not setting.choices else spelled(value)}"
