"""Choices that the user makes."""
