"""The third stage: the type and the values of each column."""
