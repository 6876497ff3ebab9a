"""The two ways in which work ends early on purpose. Any other exception is a fault of ours."""

OUT_OF_MEMORY = "There is not enough free memory for this; use fewer rows or features, or close other programs."


class InputError(Exception):
    """The data or a setting cannot be used. The message is one sentence that names the cause and what to do."""


class Clash(InputError):
    """Writing would replace something that is not ours to replace. The user may still say that it should."""


class Damaged(InputError):
    """A file of ours cannot be read, and never will be."""


class Stopped(Exception):
    """The user pressed Stop."""
