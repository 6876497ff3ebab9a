"""UMAP: a fuzzy graph of neighbours, and its layout."""
