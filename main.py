"""Starts FeatureLens, as the `featurelens` command does. Install the project first: see README.md."""

import sys

from featurelens_gui.launch import main

if __name__ == "__main__":
    sys.exit(main())
