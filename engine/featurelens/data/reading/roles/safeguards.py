"""The group and the time that folds should respect, where the user has named none."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from featurelens.base.words import count
from featurelens.data.contents import Contents
from featurelens.data.reading.names import says_subject
from featurelens.data.reading.roles import drift, subjects
from featurelens.data.reading.roles.targets import says_batch
from featurelens.data.reading.roles.variables import Variable
from featurelens.data.source import Flag, Role, Roles

_MOST_COLUMNS = 100  # that are searched, or compared, in a wide table
_MOST_BATCHES = 20


@dataclass(frozen=True)
class _Repeats:
    """A way to group the rows. If it is not `evident`, it is only offered."""

    name: str
    groups: np.ndarray
    evident: bool
    trim: int = 0


class Safeguards:
    """`roles` starts as the user's, and `choose` fills in its group and time. `flags` say what was done or found."""

    def __init__(
        self,
        contents: Contents,
        variables: dict[str, Variable],
        found: dict[str, Role],
        roles: Roles,
        y: np.ndarray,
        classes: bool,
    ) -> None:
        self.contents, self.variables, self.found = contents, variables, found
        self.y, self.classes = y, classes
        self.asked = self.roles = roles
        self.flags: list[Flag] = []
        self.target = next(name for name, role in found.items() if role == "target")
        # A column that the user wants as a feature, or wants left out, is offered and not taken.
        self.reserved = {*roles.keep, *roles.ignore}
        self.free = [variables[name] for name, role in found.items() if role in ("feature", "id", "ignored")]
        if len(self.free) > 2 * _MOST_COLUMNS:
            ends = {*self.free[: _MOST_COLUMNS // 2], *self.free[-_MOST_COLUMNS // 2 :]}
            self.free = [column for column in self.free if column in ends or found[column.name] != "feature"]

    def choose(self) -> None:
        if self.asked.group is None:
            self._choose_group()
        if self.asked.time is None:
            self._choose_time()
        if self.roles.group is None and not self.roles.time:
            self._group_panel()
        for column in self.free:
            if self.classes and says_batch(column.name) and self._coincides(column):
                self._heed_batches(column)

    def _choose_group(self) -> None:
        offers = []
        for repeats in self._repeats():
            if repeats.evident and repeats.name not in self.reserved and self._can_group(repeats.groups):
                self._group(repeats, "subjects")
                return
            offers.append(repeats)
        for repeats in [repeats for repeats in offers if not repeats.trim][:2]:
            self.flags.append(
                Flag(
                    f"{repeats.name} looks like a subject id, with {count(repeats.groups.max() + 1, 'value')} over "
                    f"{count(len(self.y), 'row')}. A subject on both sides of a split makes scores too good.",
                    f"Group by {repeats.name}",
                    replace(self.asked, group=repeats.name),
                    f"subject:{repeats.name}",
                )
            )

    def _repeats(self) -> Iterator[_Repeats]:
        """The likeliest first."""
        named = [column for column in self.free if subjects.names_subjects(column) and _recurs(column)]
        for column in sorted(named, key=lambda column: (not subjects.names_individual(column.name), column.distinct)):
            yield _Repeats(column.name, subjects.group_codes(column), evident=True)
        for visits in filter(subjects.counts_visits, self.free):
            for column in self.free:
                if column not in named and subjects.is_counted_by(column, visits):
                    yield _Repeats(column.name, subjects.group_codes(column), evident=True)
        texts = [column for column in self.free if column.type == "text" and self.found[column.name] != "feature"]
        for column in texts[:10]:
            for trim in subjects.trims(column):
                groups = subjects.group_codes(column, trim)
                yield _Repeats(column.name, groups, self._are_alike(groups, column), trim)
        others = [column for column in self.free if column not in named]
        for column in sorted(others, key=lambda column: column.type == "numeric"):
            one_label = subjects.has_one_label_each(column, self.y, self.classes)
            if one_label or (subjects.may_name_subjects(column) and _recurs(column)):
                groups = subjects.group_codes(column)
                evident = self._are_alike(groups, column) or (one_label and says_subject(column.name))
                if evident or one_label:
                    yield _Repeats(column.name, groups, evident)

    def _group_panel(self) -> None:
        """Whatever its name, a column whose values each recur once at every time holds the subjects."""
        times = [column for column in self.free if drift.may_be_time(column)]
        units = [column for column in self.free if column not in times and column.name not in self.reserved]
        for time, column in product(times[:5], units):
            if subjects.is_followed(column, time):
                groups = subjects.group_codes(column)
                if self._can_group(groups) and self._are_alike(groups, column):
                    self.flags = [flag for flag in self.flags if flag.key != f"subject:{column.name}"]
                    self._group(_Repeats(column.name, groups, evident=True), "subjects")
                    return

    def _are_alike(self, groups: np.ndarray, source: Variable) -> bool:
        if (pixels := self.contents.pixels) is not None:
            features = list(pixels.T[:: pixels.shape[1] // _MOST_COLUMNS + 1])
        else:
            columns = [column for column in self.free if self.found[column.name] == "feature" and column is not source]
            features = [column.numbers if column.type == "numeric" else column.coded[0] for column in columns]
        strata = self.y if self.classes else np.zeros(len(self.y))
        return subjects.are_alike(groups, features[:_MOST_COLUMNS], strata)

    def _can_group(self, groups: np.ndarray) -> bool:
        """With a time as well, a group is tested when it begins, so the groups must not all begin together."""
        if self.asked.time:
            starts = pd.Series(drift.times_of(self.variables[self.asked.time])).groupby(groups).transform("min")
            if starts.value_counts(normalize=True).iloc[0] > 1 / drift.FEWEST_PERIODS:
                return False
        return subjects.can_learn_across(groups, self.y, self.classes)

    def _group(self, repeats: _Repeats, kind: str) -> None:
        self.roles = replace(self.roles, group=repeats.name, trim=repeats.trim)
        column = f"the start of {repeats.name}" if repeats.trim else repeats.name
        self.flags.append(
            Flag(
                f"Going by {column}, the rows come from {repeats.groups.max() + 1:,} {kind}, so each stays in one "
                f"fold. Scores are for unseen {kind}.",
                "Do not group",
                replace(self.asked, group=""),
                "group",
            )
        )

    def _choose_time(self) -> None:
        columns = [column for column in self.free if drift.may_be_time(column) and column.name != self.roles.group]
        columns = [column for column in columns if column.varies and not drift.is_duration(column)]
        for column in sorted(columns, key=_preference)[:5]:
            if self._heed(column):
                return

    def _heed(self, column: Variable) -> bool:
        """Act on what the target does along this column. False if it does nothing."""
        times, rows = drift.times_of(column), self._labelled
        ordered = drift.orders_rows(column)
        if self.classes:
            rows = rows[drift.intermingled(times[rows], self.y[rows])]
            if len(pd.unique(self.y[rows])) < 2:
                if ordered and len(self._labelled) >= 10:
                    self._warn_of_batches(column.name)
                return False
        if not drift.drifts(times[rows], self.y[rows], self.classes):
            return False
        seasonal = self.classes and drift.are_seasonal(times[rows], self.y[rows])
        if not ordered or seasonal or column.name in self.reserved:
            return self._offer_time(column, replace(self.asked, time=column.name))
        if self.roles.group and not self._drifts_between_groups(times, rows):
            constant = subjects.determines(self.variables[self.roles.group], self.y)
            return not constant and self._offer_time(column, replace(self.asked, time=column.name, group=""))
        if self.roles.group is None and self._holds_batches(column):
            self._group(_Repeats(column.name, subjects.group_codes(column), evident=True), "batches")
            return True
        self.roles = replace(self.roles, time=column.name)
        text = f"{self.target} drifts along {column.name}, so folds train on earlier rows and test on later ones."
        self.flags.append(Flag(text, "Shuffle the rows instead", replace(self.asked, time=""), "time"))
        return True

    @cached_property
    def _labelled(self) -> np.ndarray:
        return np.flatnonzero(~np.isnan(self.y))

    def _drifts_between_groups(self, times: np.ndarray, rows: np.ndarray) -> bool:
        """Judged by the first row of each group, since its other rows are no further evidence."""
        groups = subjects.group_codes(self.variables[str(self.roles.group)], self.roles.trim)
        rows = rows[np.argsort(times[rows], kind="stable")]
        first = rows[np.unique(groups[rows], return_index=True)[1]]
        return drift.drifts(times[first], self.y[first], self.classes)

    def _holds_batches(self, column: Variable) -> bool:
        """Whether a few dates hold one class each. The first alone would teach nothing, so whole dates are held out."""
        if not self.classes or column.distinct > _MOST_BATCHES or not subjects.determines(column, self.y):
            return False
        return subjects.can_learn_across(subjects.group_codes(column), self.y, self.classes)

    def _offer_time(self, column: Variable, fixed: Roles) -> bool:
        if column.missing:
            return False
        text = (
            f"{self.target} changes with {column.name}. If that is when the rows were recorded, scores may not hold "
            "for later rows."
        )
        self.flags.append(Flag(text, "Test on later rows", fixed, f"drift:{column.name}"))
        return True

    def _coincides(self, column: Variable) -> bool:
        """Whether each batch holds one class, and the folds do not hold whole batches out."""
        if column.name == self.roles.group or not column.is_discrete or column.distinct > len(self.y) / 3:
            return False
        return subjects.determines(column, self.y)

    def _heed_batches(self, column: Variable) -> None:
        groups = subjects.group_codes(column)
        open_to_choice = self.roles.group is None and not self.roles.time and column.name not in self.reserved
        if open_to_choice and self._can_group(groups):
            self._group(_Repeats(column.name, groups, evident=True), "batches")
        else:
            self._warn_of_batches(column.name)

    def _warn_of_batches(self, name: str) -> None:
        key = f"batch:{name}"
        if all(flag.key != key for flag in self.flags):
            text = f"{name} coincides with {self.target}, so no score can tell the classes from the batches."
            self.flags.append(Flag(text, "Accept", replace(self.asked, dismiss=(*self.asked.dismiss, key)), key))


def _recurs(column: Variable) -> bool:
    return column.distinct < len(column.values) - column.missing


def _preference(time: Variable) -> tuple[bool, bool, int]:
    """Sorts dates before numbers; then the column by which the rows are in order, and then the finer one."""
    in_order = time.series.is_monotonic_increasing or time.series.is_monotonic_decreasing
    return time.type != "date", not in_order, -len(pd.unique(time.numbers[:10_000]))
