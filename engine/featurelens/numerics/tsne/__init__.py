"""The pieces of t-SNE. A map is rows × 2, row-major float32; P is a sparse matrix in compressed rows."""
