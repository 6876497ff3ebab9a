"""Methods that search subsets by a model's cross-validated score."""
