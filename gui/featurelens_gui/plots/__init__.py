"""Widgets that draw the engine's charts."""
