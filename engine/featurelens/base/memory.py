"""How much memory may still be taken."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil

MEMBERSHIPS = Path("/proc/self/cgroup")
GROUPS = Path("/sys/fs/cgroup")
# By controller, for versions 2 and 1 of Linux's control groups: the limit, the use, and the cache within that use.
_FILES = {
    "": ("memory.max", "memory.current", "inactive_file"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}


def free_memory() -> int:
    """In bytes: what the machine has free, or less in a container or a cluster's job, whose limit psutil ignores."""
    return min([psutil.virtual_memory().available, *_room_in_groups()])


def _room_in_groups() -> Iterator[int]:
    """What is left under the limit of this process's control group, and of each one above it."""
    try:
        memberships = [line.split(":", 2) for line in MEMBERSHIPS.read_text().splitlines()]
    except OSError:  # not Linux
        return
    for _, controller, group in memberships:
        if controller in _FILES:
            own = PurePosixPath(group.lstrip("/"))
            for folder in (own, *own.parents):
                with suppress(OSError, ValueError, KeyError):  # the group is out of sight, or its limit is "max"
                    yield _room(GROUPS / controller / folder, *_FILES[controller])


def _room(folder: Path, limit: str, use: str, cache: str) -> int:
    statistics = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
    taken = int((folder / use).read_text()) - int(statistics[cache])
    return max(int((folder / limit).read_text()) - taken, 0)
