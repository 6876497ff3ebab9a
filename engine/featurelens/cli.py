"""The command line: the same engine, without a window."""

import argparse
import json
import os
import shlex
import sys
import textwrap
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn, TypeVar

import pandas as pd
from tqdm import tqdm

from featurelens.base.errors import OUT_OF_MEMORY, InputError
from featurelens.base.progress import Progress
from featurelens.base.settings import Settings
from featurelens.base.threads import one_blas_thread
from featurelens.base.version import VERSION
from featurelens.base.words import count, duration, listing
from featurelens.data.contents import Format
from featurelens.data.reading import describe, open_source
from featurelens.data.source import Roles, Source
from featurelens.methods import catalog
from featurelens.methods.method import Method
from featurelens.methods.selector import Selector
from featurelens.presenting.cells import cell_text
from featurelens.presenting.lookup import present
from featurelens.presenting.remarks import remarks
from featurelens.presenting.warming import warm
from featurelens.runs import running
from featurelens.runs.comparison import SHARED, Compare, assignments, entry, parse_entry
from featurelens.writing import exports
from featurelens.writing.document import write_document
from featurelens.writing.files import make_folder
from featurelens.writing.repeating import flag, flags
from featurelens.writing.spreadsheets import write_csv

Options = TypeVar("Options", bound=Settings)

LONG_SECONDS = 10


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}; see {self.prog} --help.")


def main(arguments: Sequence[str]) -> int:
    one_blas_thread()
    try:
        parser = _parser()
        options, rest = parser.parse_known_args(arguments)
        if rest and (options.act is not _compare or any(word.startswith("-") for word in rest)):
            parser.error(f"unrecognised arguments: {' '.join(rest)}")
        if rest:  # argparse stops collecting methods at the first option
            options.methods += rest
        options.act(options)
        sys.stdout.flush()
    except InputError as error:
        _tell(str(error))
        return 2
    except MemoryError:
        _tell(OUT_OF_MEMORY)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # a reader such as `head` has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="featurelens",
        description="Feature selection and dimensionality reduction. `featurelens [DATA]` opens the window.",
    )
    parser.add_argument("--version", action="version", version=f"FeatureLens {VERSION}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    commands.add_parser("methods", help="list the methods and their settings").set_defaults(act=_methods)
    inspect = commands.add_parser("inspect", help="show how the data is read")
    run = commands.add_parser("run", help="run one method")
    compare = commands.add_parser("compare", help="score several methods on identical folds")
    run.add_argument("method", metavar="METHOD", help="an id from `featurelens methods`")
    for command, act in ((inspect, _inspect), (run, _run), (compare, _compare)):
        command.set_defaults(act=act)
        command.add_argument("data", metavar="DATA", help="a table, an image folder or sample:NAME")
        command.add_argument("--json", action="store_true", help="print JSON")
        reading = command.add_argument_group("reading")
        for declared in (*Format.settings().values(), *Roles.settings().values()):
            how: dict[str, Any] = {"action": "append", "metavar": "|".join(declared.choices) or "VALUE"}
            if declared.kind is bool:
                how = {"action": "append_const", "const": "true"}
            reading.add_argument(flag(declared.name), help=declared.help.replace("%", "%%"), **how)
    compare.add_argument("methods", metavar="METHOD", nargs="*", help="ids, or 'id name=value'; by default a usual set")
    for command in (run, compare):
        command.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="change a setting")
        command.add_argument("--out", type=Path, metavar="DIR", help="write figures, tables and a report there")
    run.add_argument("--no-verify", action="store_true", help="skip the nested cross-validation")
    run.add_argument("--pick", type=int, metavar="N", help="choose the subset at this rank or step of the table")
    return parser


def _methods(options: argparse.Namespace) -> None:
    for id, method in catalog.methods().items():
        print(f"{id}: {method.title}. {method.help()[0]}")
        for declared in method.settings().values():
            text = f"{declared.name}={declared.format(declared.default)} ({declared.allowed}): {declared.help}"
            print(textwrap.fill(text, 110, initial_indent="    ", subsequent_indent="        "))


def _inspect(options: argparse.Namespace) -> None:
    facts = describe(_open(options))
    if options.json:
        print(json.dumps(facts))
        return
    print(count(facts["rows"], "row") + (f"; target {facts['target']} ({facts['task']})" if facts["target"] else ""))
    if facts["classes"]:
        print("Classes:", listing([f"{name} ({rows:,})" for name, rows in facts["classes"].items()], 40))
    if "columns" in facts:
        print(pd.DataFrame(facts["columns"]).map(cell_text).to_string(index=False))
    else:
        print("Image shape:", " × ".join(map(str, facts["image_shape"])))
    for note in facts["notes"]:
        print("Note:", note)


def _run(options: argparse.Namespace) -> None:
    method = catalog.find(options.method).parse(assignments(options.set))
    if options.pick is not None and not isinstance(method, Selector):
        raise InputError(f"{method.title} chooses no features, so there is nothing to pick; leave out --pick.")
    _execute(method, options, verify=not options.no_verify, pick=options.pick)


def _compare(options: argparse.Namespace) -> None:
    given = assignments(options.set)
    own = {name: text for name, text in given.items() if name not in SHARED}
    methods = [parse_entry(words, own) for words in options.methods or Compare().methods]
    if unused := [name for name in own if not any(name in method.settings() for method in methods)]:
        raise InputError(f"None of these methods has the setting {listing(unused)}; see `featurelens methods`.")
    shared = Compare.parse({name: text for name, text in given.items() if name in SHARED})
    _execute(replace(shared, methods=tuple(dict.fromkeys(map(entry, methods)))), options)


def _open(options: argparse.Namespace) -> Source:
    with _shown() as progress:
        return open_source(options.data, _given(Format, options), _given(Roles, options), progress)


def _given(kind: type[Options], options: argparse.Namespace) -> Options:
    """The options that were given. A repeated list adds up; otherwise the last one counts."""
    values = {}
    for name, declared in kind.settings().items():
        if parsed := [declared.parse(text) for text in getattr(options, name) or ()]:
            values[name] = sum(parsed, ()) if declared.kind is tuple else parsed[-1]
    return kind(**values)


def _execute(method: Method, options: argparse.Namespace, verify: bool = True, pick: int | None = None) -> None:
    source = _open(options)
    for note in remarks(source):
        _tell(note)
    for risk in source.flags:
        given = flags(source.roles) + flags(source.contents.format)
        _tell(f"{risk.remedy}: add {shlex.join(word for word in flags(risk.fixed) if word not in given)}")
    resolved = running.prepare(method, source.data)
    seconds = resolved.estimate(source.data) + verify * running.verifying_seconds(resolved, source.data)
    if options.out:
        make_folder(options.out, source.contents)
    if seconds > LONG_SECONDS:
        _tell(f"This will take about {duration(seconds)}.")
    if not isinstance(method, Compare):
        warm(method, source.data, Progress())  # loading compiled code is start-up, not the method's own time
    with _shown() as progress:
        run = running.execute(method, source, progress)
    if pick is not None:
        if not 0 <= pick <= run.selection.last_place:
            raise InputError(
                f"There is no rank or step {pick} to pick; see the table that the run prints without --pick."
            )
        run = replace(run, picked=pick)
    if run.awaits_verification and (verify or not isinstance(method, Selector)):
        with _shown() as progress:
            run = running.verify(run, progress)
    if options.out:
        with _shown() as progress:
            exports.save_all(run, options.out, progress)

    presentation = present(run)
    answer = presentation.headline()
    for line in (*run.notes, f"{answer.text}. {answer.detail}".strip()):
        _tell(line)
    if printout := presentation.printout():
        _tell(printout)
    if options.json:
        write_document(run, sys.stdout.buffer, Progress())
    else:
        write_csv(presentation.table(), sys.stdout.buffer, Progress())


def _tell(text: str) -> None:
    print(text, file=sys.stderr)


@contextmanager
def _shown() -> Iterator[Progress]:
    """A Progress whose status shows on a terminal's standard error."""
    progress, done = Progress(), threading.Event()

    def show() -> None:
        form = "{desc} {percentage:3.0f}%|{bar}| {remaining} left"
        with tqdm(total=1, leave=False, delay=0.5, bar_format=form, disable=None) as bar:
            while not done.wait(0.1):
                bar.set_description_str(progress.status.text, refresh=False)
                bar.update(progress.status.fraction - bar.n)

    thread = threading.Thread(target=show)
    thread.start()
    try:
        yield progress
    finally:
        progress.stop()  # on an interrupt, this ends the pool's work too
        done.set()
        thread.join()
