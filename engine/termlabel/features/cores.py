"""How many cores this process may use, and how many it should."""

import math
import os
from collections.abc import Iterator
from pathlib import Path

_SMALL_MACHINE = 8


def default_threads() -> int:
    """All of a small machine or of an allotment, and half of a large machine that others share."""
    machine = os.cpu_count() or 1
    usable = usable_cores()
    return usable if usable < machine else min(machine, max(_SMALL_MACHINE, machine // 2))


def usable_cores(root: Path = Path("/")) -> int:
    limits = [os.cpu_count() or 1, *_quotas(root)]
    if hasattr(os, "sched_getaffinity"):
        limits.append(len(os.sched_getaffinity(0)))
    for name in ("SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"):
        if os.environ.get(name, "").isdecimal():
            limits.append(int(os.environ[name]))
    return max(1, min(limits))


def _quotas(root: Path) -> Iterator[int]:
    """The quota of our control group and of each one above it, in either version's files."""
    for line in _read(root / "proc/self/cgroup").splitlines():
        _, controllers, name = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        group = Path(name.lstrip("/"))
        for level in (group, *group.parents):
            folder = root / "sys/fs/cgroup" / ("cpu" if controllers else "") / level
            files = ("cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
            match " ".join(_read(folder / file) for file in files).split():
                case [quota, period] if quota.isdecimal():
                    yield math.ceil(int(quota) / int(period))


def _read(path: Path) -> str:
    try:
        return os.fsdecode(path.read_bytes())
    except OSError:
        return ""


def crowded() -> bool:
    """Whether more is running on this machine than it has cores for."""
    return os.getloadavg()[0] > (os.cpu_count() or 1) + 1
