"""Starts FeatureLens: the command line for a command or an option, and otherwise the window."""

import gc
import sys
from pathlib import Path

COMMANDS = ("methods", "inspect", "run", "compare")


def main() -> int:
    sys.path.insert(0, str(Path(__file__).resolve().parent))
    arguments = sys.argv[1:]
    if len(arguments) > 1 or any(word in COMMANDS or word.startswith("-") for word in arguments):
        from engine import cli

        gc.freeze()  # or every collection would walk through all that was imported
        return cli.main(arguments)
    from gui import app

    return app.main(arguments[0] if arguments else None)


if __name__ == "__main__":
    sys.exit(main())
