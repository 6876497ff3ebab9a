"""The two ways in which work ends early on purpose. Any other exception is a fault of ours."""

OUT_OF_MEMORY = "There is not enough free memory for this; use fewer rows or features, or close other programs."


class InputError(Exception):
    """The data or a setting cannot be used. The message is one sentence that names the cause and what to do."""


class Stopped(Exception):
    """The user pressed Stop."""
