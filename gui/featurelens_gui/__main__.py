"""What the entry among the system's applications starts."""

import sys

from featurelens_gui.launch import window

sys.exit(window())
