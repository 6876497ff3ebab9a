"""Plain, slow versions of what the engine does quickly."""

import numpy as np

from featurelens.scoring.metrics import FLOOR


def refit(model, subset):
    """What `model.predict` should give, from scikit-learn's estimator fitted afresh."""
    fold = model.fold
    fitted = model.estimator("classification" if fold.n_classes else "regression", model.seed)
    fitted.fit(fold.train(subset), fold.y_train)
    if not fold.n_classes:
        return fitted.predict(fold.test(subset))[None]
    if hasattr(fitted, "predict_proba"):
        return np.log(np.maximum(fitted.predict_proba(fold.test(subset)).T, FLOOR))
    margins = fitted.decision_function(fold.test(subset)).T
    return margins if margins.ndim == 2 else np.stack([np.zeros_like(margins), margins])
