import psutil
import pytest

from featurelens.base import memory

VERSION_2 = ("0::/job/step", "", "memory.max", "memory.current", "inactive_file")
VERSION_1 = ("4:memory:/job/step", "memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file")


@pytest.mark.parametrize("limited", ["", "job", "job/step"])
@pytest.mark.parametrize(("line", "controller", "limit", "use", "cache"), [VERSION_2, VERSION_1], ids=["v2", "v1"])
def test_a_containers_limit_counts_but_its_file_cache_does_not(
    line, controller, limit, use, cache, limited, tmp_path, monkeypatch
):
    (tmp_path / "cgroup").write_text(f"1:cpu:/\n{line}\n")
    for group in ("", "job", "job/step"):
        (folder := tmp_path / controller / group).mkdir(exist_ok=True)
        (folder / limit).write_text("1000\n" if group == limited else "max\n")
        (folder / use).write_text("700\n")
        (folder / "memory.stat").write_text(f"anon 500\n{cache} 200\n")
    monkeypatch.setattr(memory, "MEMBERSHIPS", tmp_path / "cgroup")
    monkeypatch.setattr(memory, "GROUPS", tmp_path)
    assert memory.free_memory() == 500


def test_without_control_groups_the_machines_memory_counts(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "MEMBERSHIPS", tmp_path / "absent")
    assert memory.free_memory() == pytest.approx(psutil.virtual_memory().available, rel=0.5)
