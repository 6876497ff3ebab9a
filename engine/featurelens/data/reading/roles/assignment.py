"""From contents and roles to the numbers that methods work on."""

from dataclasses import replace
from typing import Any

import numpy as np

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.base.threads import parallel_map
from featurelens.base.words import count, listing
from featurelens.data.contents import Contents
from featurelens.data.dataset import Dataset
from featurelens.data.reading.checks.duplicates import duplicate_rows
from featurelens.data.reading.checks.extremes import wild_amounts
from featurelens.data.reading.checks.flags import find_flags
from featurelens.data.reading.checks.remarks import notes_on_values
from featurelens.data.reading.checks.sentinels import sure_markers
from featurelens.data.reading.roles.drift import times_of
from featurelens.data.reading.roles.encoding import encode_features, encode_target, without_codes, without_markers
from featurelens.data.reading.roles.guesses import chosen_roles, further_labels, notes_on_unfit, unfit_columns
from featurelens.data.reading.roles.recipes import prepared
from featurelens.data.reading.roles.rows import left_out, without_empty_classes
from featurelens.data.reading.roles.safeguards import Safeguards
from featurelens.data.reading.roles.subjects import group_codes
from featurelens.data.reading.roles.targets import TargetGuess, guess_target, guess_task
from featurelens.data.reading.roles.variables import Variable, variables_of
from featurelens.data.source import Column, Flag, Role, Roles, Source

GUESSED = Roles()


def assign(contents: Contents, roles: Roles = GUESSED, progress: Progress | None = None) -> Source:
    """Give each column its role, guessing what `roles` leaves open. The file is not read again."""
    progress = progress or Progress()
    draft = _Draft(contents, roles)
    progress.check()
    draft.guess_roles()
    progress.check()
    data = draft.dataset()
    progress.check()
    rows = np.arange(data.n_rows)
    if roles.drop_duplicates:
        rows = np.flatnonzero(~duplicate_rows(data, draft.identifying()))
    return draft.source(data, rows, guess=True)


def reassign(contents: Contents, roles: Roles, settled: Roles, rows: np.ndarray | None = None) -> Source:
    """The source that had these `roles`, `settled` roles and `rows`. Nothing is guessed: what is left open is none.

    Projects that store no rows dropped every copy, whatever its id.
    """
    draft = _Draft(contents, roles)
    draft.restore_roles(settled)
    data = draft.dataset()
    if rows is None:
        rows = np.arange(data.n_rows)
        rows = rows[data.copies == rows] if settled.drop_duplicates else rows
    return draft.source(data, rows, guess=False)


class _Draft:
    """A source in the making. `settled` starts as the user's roles, and each step fills more of it in."""

    def __init__(self, contents: Contents, roles: Roles) -> None:
        self.contents, self.roles, self.settled = contents, roles, roles
        self.variables = variables_of(contents)
        self.found: dict[str, Role] = {}
        self.target: dict[str, Any] = {}  # the fields of `Dataset` that describe it
        self.changes = list(contents.changes)
        self.notes = list(contents.notes)
        self.flags: list[Flag] = []

    def guess_roles(self) -> None:
        contents, variables, roles = self.contents, self.variables, self.roles
        chosen = chosen_roles(variables, roles)
        _check_folds(roles, variables)
        unfit = unfit_columns(contents, variables, {*chosen, *roles.keep})
        free = [variable for name, variable in variables.items() if name not in chosen and name not in unfit]
        guess = TargetGuess(roles.target or "")
        if roles.target is None:
            guess = guess_target(contents, [column for column in free if column.type != "text"], bool(roles.ignore))
        unfit |= further_labels(contents, [column.name for column in free if column.name != guess.name], roles.keep)

        self.found = dict.fromkeys(variables, "feature")
        self.found |= {name: "id" if reason == "ids" else "ignored" for name, reason in unfit.items()}
        self.found |= chosen
        if guess.name:
            self.found[guess.name] = "target"
            self._settle_target(guess.name)
            self._guess_folds()
        self._settle_columns(guess)
        if guess.note:
            self.changes.append(guess.note)
        unused = {name: reason for name, reason in unfit.items() if self.found[name] in ("id", "ignored")}
        self.changes += notes_on_unfit(unused, images=contents.pixels is not None)

    def restore_roles(self, settled: Roles) -> None:
        # Settled roles list every column but the ids.
        self.found = dict.fromkeys(self.variables, "id")
        self.found |= dict.fromkeys(self.contents.added, "ignored")
        self.found |= dict.fromkeys(settled.keep, "feature")
        self.found |= chosen_roles(self.variables, settled)
        self.settled = replace(settled, no_label=settled.no_label or ())
        if settled.target:
            self._settle_target(settled.target)
            self._recall_flags()
        self._settle_columns(TargetGuess(settled.target or "", by_place=settled.target in settled.keep))

    def _recall_flags(self) -> None:
        """Those on the folds, if today's guesses are the ones that were settled."""
        settled, found = self.settled, self.found
        taken = [name for name in (settled.group, settled.time) if name not in (self.roles.group, self.roles.time)]
        self.found = found | {name: "ignored" for name in taken if name}
        flags = self._safeguards().flags
        self.found = found
        undone = {"group": settled.group, "time": settled.time}
        self.flags += [flag for flag in flags if undone.get(flag.key, True)]

    def _settle_target(self, name: str) -> None:
        target = without_markers(self.variables[name], self.contents, self.changes, self.notes)
        codes = self.settled.no_label
        if codes is None:
            codes = sure_markers(target.numbers) if target.type == "numeric" else ()
            if target.type == "numeric":
                codes += wild_amounts(without_codes(target, codes).numbers)
        self.variables[name] = without_codes(target, codes)
        if lost := self.variables[name].missing - target.missing:
            self.changes.append(f"{listing(codes)} in {name} was taken as no label, in {count(lost, 'row')}.")
        if lost and self.roles.no_label is None:
            text = f"{name} is {listing(codes)} in {_rows(self.variables[name], target)}, too far out to be scored."
            self.flags.append(Flag(text, "Use as a value", replace(self.roles, no_label=()), "no-label"))
        task = self.settled.task or guess_task(self.variables[name])
        self.target = encode_target(self.variables[name], task)
        self.settled = replace(self.settled, task=task, no_label=codes)

    def _safeguards(self) -> Safeguards:
        y, classes = self.target["y"], "classes" in self.target
        safeguards = Safeguards(self.contents, self.variables, self.found, self.roles, y, classes)
        safeguards.choose()
        return safeguards

    def _guess_folds(self) -> None:
        safeguards = self._safeguards()
        safe = safeguards.roles
        self.flags += safeguards.flags
        self.settled = replace(self.settled, group=safe.group, trim=safe.trim, time=safe.time)
        if safe.group:
            self.found[safe.group] = "id" if safe.trim else "group"
        if safe.time:
            self.found[safe.time] = "time"

    def _settle_columns(self, target: TargetGuess) -> None:
        settled, keep = self.settled, self._named("feature")
        if target.by_place and settled.task == "regression":
            keep.append(target.name)
        self.settled = replace(
            settled,
            target=target.name,
            task=settled.task if target.name else None,
            no_label=settled.no_label or (),
            group=settled.group or "",
            time=settled.time or "",
            id=settled.id or next(iter(self._named("id")), ""),
            ignore=tuple(self._named("ignored")),
            keep=tuple(keep),
        )

    def _named(self, role: Role) -> list[str]:
        return [name for name, found in self.found.items() if found == role]

    def dataset(self) -> Dataset:
        variables, settled = self.variables, self.settled
        parts = encode_features([variables[name] for name in self._named("feature")], self.contents)
        if settled.group:
            parts["groups"] = group_codes(variables[settled.group], settled.trim)
        if settled.time:
            parts["times"] = times_of(variables[settled.time])
        return Dataset(**parts, **self.target, one_unit=self.contents.one_unit)

    def identifying(self) -> list[Variable]:
        """The columns, other than features, that say which record a row is."""
        ignored = [self.variables[name] for name in self._named("ignored")]
        named = [self.variables[name] for role in ("id", "group", "time") for name in self._named(role)]
        return named + [column for column in ignored if column.type in ("text", "date")]

    def source(self, data: Dataset, rows: np.ndarray, guess: bool) -> Source:
        """`rows` are those that are no duplicates. Without `guess`, only what was settled is done to the values."""
        if self.settled.drop_duplicates:
            self.changes.append(f"Dropped {count(data.n_rows - len(rows), 'duplicate row')}.")
        if entries := self.settled.leave_out:
            out = left_out(self.contents.frame, entries, self.settled.id)
            self.changes.append(f"Left out {count(int(out.sum()), 'row')}: {listing(entries)}.")
            rows = rows[~out[rows]]
        if len(rows) < data.n_rows:
            data = without_empty_classes(data.with_rows(rows))
        _cache_facts(data)
        columns = tuple(Column(name, v.type, self.found[name], v.missing) for name, v in self.variables.items())
        source = Source(
            contents=self.contents, roles=self.roles, settled=self.settled, columns=columns, rows=rows, data=data
        )
        ready = prepared(source, guess)
        _cache_facts(ready.data)
        # The checks quote the file's own values.
        checked = replace(ready, data=data)
        flags = [*self.flags, *ready.flags, *find_flags(checked, self.identifying(), self.flags)]
        return replace(
            ready,
            changes=tuple(self.changes),
            notes=(*self.notes, *notes_on_values(source)),
            flags=tuple(flag for flag in flags if flag.key not in self.roles.dismiss),
        )


def _cache_facts(data: Dataset) -> None:
    """Now, on the worker's thread, so that the window never waits for them."""
    parallel_map(lambda name: getattr(data, name), ("copies", "varies", "class_counts", "target_varies"))


def _check_folds(roles: Roles, variables: dict[str, Variable]) -> None:
    if roles.trim and roles.group is None:
        raise InputError("Only the ids of a group can be trimmed; name their column as the group (--group).")
    if roles.group and (missing := variables[roles.group].missing):
        raise InputError(
            f"{roles.group} is missing in {count(missing, 'row')}, so it cannot keep a group's rows together; "
            "fill it in on every row."
        )
    if roles.time and variables[roles.time].type not in ("numeric", "date"):
        raise InputError(
            f"{roles.time} holds neither numbers nor dates such as 2024-01-31, so it cannot order the rows."
        )
    if roles.time and (missing := variables[roles.time].missing):
        raise InputError(
            f"{roles.time} is missing in {count(missing, 'row')}, so it cannot order the rows; fill it in."
        )


def _rows(emptied: Variable, before: Variable) -> str:
    """'row 42', 'rows 3, 7, 9 and 5 more': those that lost their value."""
    rows = np.flatnonzero(emptied.series.isna() & before.series.notna()) + 1
    return f"{'row' if len(rows) == 1 else 'rows'} {listing([f'{row:,}' for row in rows], 3)}"
