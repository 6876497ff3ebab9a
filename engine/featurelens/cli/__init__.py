"""The command line: the same engine, without a window. Help and the version come before the engine is imported."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait

from featurelens.base.errors import OUT_OF_MEMORY, InputError
from featurelens.base.progress import Progress
from featurelens.base.version import VERSION
from featurelens.cli.terminal import Parser, tell

COMMANDS = {
    "methods": "list the methods and their settings",
    "inspect": "show how the data is read",
    "run": "run one method",
    "compare": "score several methods on identical folds",
    "apply": "predict or place new rows with a saved model or a project",
}
REFUSED, INTERRUPTED = 2, 130
TIDYING_SECONDS = 0.6  # for an interrupted command to remove a half-written file


def main(arguments: Sequence[str]) -> int:
    """The work has a thread of its own, since Python acts on Ctrl-C only between calls, and a fit can be one call."""
    progress, executor = Progress(), ThreadPoolExecutor(1, thread_name_prefix="command")
    outcome = executor.submit(_exit_status, arguments, progress)
    executor.shutdown(wait=False)
    try:
        while not wait([outcome], timeout=0.1).done:  # on Windows, a wait without an end cannot be interrupted
            pass
    except KeyboardInterrupt:
        progress.stop()
        wait([outcome], timeout=TIDYING_SECONDS)
        return INTERRUPTED
    return outcome.result()


def _exit_status(arguments: Sequence[str], progress: Progress) -> int:
    try:
        command = _parser().parse_args(arguments[:1]).command
        from featurelens.cli.options import parser_of

        options = parser_of(command).parse_intermixed_args(arguments[1:])
        from featurelens.cli.commands import carry_out

        carry_out(command, options, progress)
    except InputError as error:
        tell(str(error))
        return REFUSED
    except MemoryError:
        tell(OUT_OF_MEMORY)
        return REFUSED
    return 0


def _parser() -> Parser:
    parser = Parser(
        prog="featurelens",
        description="Feature selection and dimensionality reduction. `featurelens [DATA]` opens the window.",
    )
    parser.add_argument("--version", action="version", version=f"FeatureLens {VERSION}")
    commands = parser.add_subparsers(required=True, dest="command", metavar="COMMAND")
    for name, purpose in COMMANDS.items():
        commands.add_parser(name, help=purpose)
    return parser
