"""Methods that score features without training a model on the whole subset."""
