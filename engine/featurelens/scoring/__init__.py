"""Cross-validated scores of feature subsets, and the searches that use them."""
