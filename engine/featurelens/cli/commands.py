"""What each command does."""

import argparse
import gc
import json
import sys
import textwrap
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.base.threads import take_over_process
from featurelens.base.words import count, duration, listing
from featurelens.cli.applying import apply, save
from featurelens.cli.options import given
from featurelens.cli.places import check_places
from featurelens.cli.terminal import printing, progress_bar, tell
from featurelens.data.contents import Format
from featurelens.data.reading import describe, open_source
from featurelens.data.source import Roles, Source
from featurelens.methods import catalog
from featurelens.methods.method import Method
from featurelens.methods.selector import Selector
from featurelens.numerics.rehearsals import never_verified, start_rehearsals
from featurelens.presenting.cells import cell_text
from featurelens.presenting.lookup import present
from featurelens.presenting.remarks import Remarks, remarks
from featurelens.presenting.warming import warm
from featurelens.runs import running
from featurelens.runs.comparison import SHARED, Compare, assignments, parse_entry, typed_entry
from featurelens.runs.running import Run
from featurelens.writing import exports
from featurelens.writing.cover import Cover
from featurelens.writing.result_json import write_json
from featurelens.writing.shells import flags, pasteable
from featurelens.writing.spreadsheets import write_csv

LONG_SECONDS = 5  # estimates can be half the truth, and no run over ten seconds should come unannounced
MOST_NOTES = 3  # more would bury what matters, so they are only counted


def carry_out(command: str, options: argparse.Namespace, progress: Progress) -> None:
    gc.freeze()  # or every collection would walk through all that was imported
    gc.enable()
    take_over_process()
    act = {"methods": _methods, "inspect": _inspect, "run": _run, "compare": _compare, "apply": apply}[command]
    act(options, progress)


def _methods(options: argparse.Namespace, progress: Progress) -> None:
    lines = []
    for id, method in catalog.methods().items():
        lines.append(f"{id}: {method.title}. {method.help()[0]}")
        for declared in method.settings().values():
            text = f"{declared.name}={declared.format(declared.default)} ({declared.allowed}): {declared.help}"
            lines.append(textwrap.fill(text, 110, initial_indent="    ", subsequent_indent="        "))
    with printing():
        print(*lines, sep="\n")


def _inspect(options: argparse.Namespace, progress: Progress) -> None:
    source = _open(options, progress)
    told = remarks(source)
    facts = describe(source) | {"notes": told.ranked}
    with printing():
        print(json.dumps(facts) if options.json else _in_words(facts, told))


def _in_words(facts: dict[str, Any], told: Remarks) -> str:
    lines = [count(facts["rows"], "row")]
    if facts["target"]:
        lines[0] += f"; target {facts['target']} ({facts['task']})"
    if facts["classes"]:
        lines.append("Classes: " + listing([f"{name} ({rows:,})" for name, rows in facts["classes"].items()], 40))
    if "columns" in facts:
        lines.append(pd.DataFrame(facts["columns"]).map(cell_text).to_string(index=False))
    else:
        lines.append("Image shape: " + " × ".join(map(str, facts["image_shape"])))
    for kind, texts in zip(("Question", "Changed", "Check", "Note"), told, strict=True):
        lines += [f"{kind}: {text}" for text in texts]
    return "\n".join(lines)


def _run(options: argparse.Namespace, progress: Progress) -> None:
    method = catalog.find(options.method).parse(assignments(options.set))
    if options.pick is not None and not isinstance(method, Selector):
        raise InputError(f"{method.title} chooses no features, so there is nothing to pick; leave out --pick.")
    _execute(method, options, progress, verify=not options.no_verify, pick=options.pick, model=options.save)


def _compare(options: argparse.Namespace, progress: Progress) -> None:
    typed = assignments(options.set)
    own = {name: text for name, text in typed.items() if name not in SHARED}
    entries = [typed_entry(words, own) for words in options.methods or Compare().methods]
    methods = list(map(parse_entry, entries))
    if unused := [name for name in own if not any(name in method.settings() for method in methods)]:
        raise InputError(f"None of these methods has the setting {listing(unused)}; see `featurelens methods`.")
    shared = Compare.parse({name: text for name, text in typed.items() if name in SHARED})
    _execute(replace(shared, methods=tuple(dict.fromkeys(entries))), options, progress)


def _open(options: argparse.Namespace, progress: Progress) -> Source:
    with progress_bar(progress) as reading:
        return open_source(options.data, given(Format, options), given(Roles, options), reading)


def _execute(
    method: Method,
    options: argparse.Namespace,
    progress: Progress,
    verify: bool = True,
    pick: int | None = None,
    model: Path | None = None,
) -> None:
    """`model` is where to save the model or the map."""
    # Only once: they end with the command, so after short ones that need neither they would start over for ever.
    if verify and isinstance(method, Selector | Compare) and never_verified():
        start_rehearsals()
    source = _open(options, progress)
    _tell_remarks(source)
    data = running.data_for(method, source)
    resolved = running.prepare(method, data)
    check_places(options, method, source.contents, model)
    seconds = resolved.estimate(data)
    if verify:
        seconds += running.verifying_seconds(resolved, data)
    if seconds > LONG_SECONDS:
        tell(f"This will take about {duration(seconds)}.")
    run = _compute(method, source, progress, verify, pick)
    try:
        _print_result(run, options.json, progress)
    finally:  # the result and the files are each worth having without the other
        cover = Cover(options.title, options.notes)
        if options.out:
            with progress_bar(progress) as writing:
                exports.save_all(run, options.out, writing, options.overwrite, cover)
        if options.report:
            with progress_bar(progress) as writing:
                exports.Reporter([run], cover).save(options.report, writing)
        if model:
            save(run, model, progress)


def _tell_remarks(source: Source) -> None:
    told = remarks(source)
    for text in told.pressing:
        tell(text)
    typed = flags(source.roles) + flags(source.contents.format)
    for risk in source.flags:
        if additions := [word for word in flags(risk.fixed) if word not in typed]:
            tell(f"{risk.remedy}: add {pasteable(additions)}")
    if len(told.notes) > MOST_NOTES:
        tell(f"`featurelens inspect` shows {len(told.notes):,} lesser notes on how the data was read.")
    else:
        for text in told.notes:
            tell(text)


def _compute(method: Method, source: Source, progress: Progress, verify: bool, pick: int | None) -> Run:
    if not isinstance(method, Compare):
        warm(method, source.data, progress)  # loading compiled code is start-up, not the method's own time
    with progress_bar(progress) as computing:
        run = running.execute(method, source, computing)
    if pick is not None:
        if not 0 <= pick <= run.selection.last_place:
            raise InputError(
                f"There is no rank or step {pick} to pick; see the table that the run prints without --pick."
            )
        run = replace(run, picked=pick)
    if run.awaits_verification and (verify or not isinstance(method, Selector)):
        with progress_bar(progress) as verifying:
            run = running.verify(run, verifying)
    return run


def _print_result(run: Run, as_json: bool, progress: Progress) -> None:
    presentation = present(run)
    answer = presentation.headline()
    offer = f"To get that score, run the method {answer.better.id()}." if answer.better else ""
    for line in filter(None, [*run.notes, f"{answer.text}. {answer.detail}".strip(), offer, presentation.printout()]):
        tell(line)
    with printing():
        if as_json:
            write_json(run, sys.stdout.buffer, progress.silent())
        else:
            write_csv(presentation.table(), sys.stdout.buffer, progress.silent())
