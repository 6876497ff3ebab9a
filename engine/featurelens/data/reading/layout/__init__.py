"""The second stage: which cells are names, which are data, and which way the table lies."""
