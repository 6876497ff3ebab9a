"""Methods that read the importance of features from a trained model."""
