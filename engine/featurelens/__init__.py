"""Everything that computes, reads or writes. It imports no Qt."""
