"""The first stage: from a file's bytes to cells or pixels."""
