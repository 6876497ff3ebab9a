"""The `featurelens` command: the command line for a command or an option, and otherwise the window."""

import gc
import sys

COMMANDS = ("methods", "inspect", "run", "compare")


def main() -> int:
    arguments = sys.argv[1:]
    if len(arguments) > 1 or any(word in COMMANDS or word.startswith("-") for word in arguments):
        from featurelens import cli

        gc.freeze()  # or every collection would walk through all that was imported
        return cli.main(arguments)
    from featurelens_gui import app

    return app.main(arguments[0] if arguments else None)
