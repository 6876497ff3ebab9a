"""The last stage: what may mislead in the data as it was read."""
