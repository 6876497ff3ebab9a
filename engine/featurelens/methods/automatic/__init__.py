"""Methods that choose the model, the features and their number by themselves."""
