"""What each command takes."""

import argparse
from pathlib import Path
from typing import Any, TypeVar

from featurelens.base.settings import Settings
from featurelens.cli.terminal import Parser
from featurelens.data.contents import Format
from featurelens.data.source import Roles
from featurelens.writing.shells import flag

Reading = TypeVar("Reading", bound=Settings)


def parser_of(command: str) -> Parser:
    parser = Parser(prog=f"featurelens {command}")
    if command == "run":
        parser.add_argument("method", metavar="METHOD", help="an id from `featurelens methods`")
        _add_data(parser)
        _add_running(parser)
        parser.add_argument("--no-verify", action="store_true", help="skip the nested cross-validation")
        parser.add_argument("--pick", type=int, metavar="N", help="choose the subset at this rank or step of the table")
        parser.add_argument("--save", type=Path, metavar="FILE", help="also write the model, or the map, for `apply`")
    elif command == "compare":
        _add_data(parser)
        parser.add_argument(
            "methods", metavar="METHOD", nargs="*", default=[], help="ids, or 'id name=value'; by default a usual set"
        )
        _add_running(parser)
    elif command == "inspect":
        _add_data(parser)
    elif command == "apply":
        parser.add_argument("file", type=Path, metavar="FILE", help="a saved model or a project")
        _add_data(parser)
        parser.add_argument("--run", type=int, metavar="N", help="the project's run, from 1; by default the last")
        _add_folder(parser, "write the table and figures there")
    return parser


def given(kind: type[Reading], options: argparse.Namespace) -> Reading:
    """The reading options that were given. A repeated list adds up; otherwise the last one counts."""
    values = {}
    for name, declared in kind.settings().items():
        if parsed := [declared.parse(text) for text in getattr(options, name) or ()]:
            values[name] = sum(parsed, ()) if declared.kind is tuple else parsed[-1]
    return kind(**values)


def _add_data(parser: Parser) -> None:
    parser.add_argument("data", metavar="DATA", help="a table, an image folder or sample:NAME")
    parser.add_argument("--json", action="store_true", help="print JSON")
    reading = parser.add_argument_group("reading")
    for declared in (*Format.settings().values(), *Roles.settings().values()):
        how: dict[str, Any] = {"action": "append", "metavar": "|".join(declared.choices) or "VALUE"}
        if declared.kind is bool:
            how = {"action": "append_const", "const": "true"}
        reading.add_argument(flag(declared.name), help=declared.help.replace("%", "%%"), **how)


def _add_running(parser: Parser) -> None:
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="change a setting")
    _add_folder(parser, "write figures, tables and a report there")
    report = parser.add_argument_group("report")
    report.add_argument("--report", type=Path, metavar="FILE", help="also write the report alone, as .html or .pdf")
    report.add_argument("--title", default="", metavar="TEXT", help="the report's title")
    report.add_argument("--notes", default="", metavar="TEXT", help="your own words, under the title")


def _add_folder(parser: Parser, purpose: str) -> None:
    parser.add_argument("--out", type=Path, metavar="DIR", help=purpose)
    parser.add_argument("--overwrite", action="store_true", help="let --out, --save and --report replace other files")
