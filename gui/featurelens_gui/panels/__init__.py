"""The panels around the result area."""
