"""The fourth stage: the part that each column plays."""
