"""Running, verifying and comparing methods."""
