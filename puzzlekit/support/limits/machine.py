"""Measures the memory and the cores that this process may use, within the limits of its container or batch job."""

import os
import sys
from contextlib import suppress
from functools import lru_cache
from math import ceil, inf
from pathlib import Path

import psutil

_CGROUPS = Path("/sys/fs/cgroup")
_LOAD = Path("/proc/loadavg")
_OWN_GROUPS = Path("/proc/self/cgroup")


def resident_bytes() -> int:
    return int(_process(os.getpid()).memory_info().rss)


@lru_cache(1)
def _process(pid: int) -> psutil.Process:
    """Cached, since creating a `psutil.Process` takes longer than querying it. The key changes after a fork."""
    return psutil.Process(pid)


def thread_seconds(native_id: int) -> float:
    """Returns the CPU time of a thread of this process, or infinity on macOS, where psutil has other thread ids."""
    with suppress(psutil.Error):
        for thread in _process(os.getpid()).threads():
            if thread.id == native_id:
                return float(thread.user_time + thread.system_time)
    return inf


def free_bytes() -> int:
    """Returns the bytes that this process can still allocate, given the machine, its cgroups and its rlimits."""
    return max(0, min([int(psutil.virtual_memory().available), *_container_room(), *_rlimit_room()]))


def _control_groups(controller: str) -> list[Path]:
    """Returns the folders of the cgroups, v2 and v1, whose limits may apply to this process. Some may not exist."""
    folders = [_CGROUPS, _CGROUPS / controller]
    with suppress(OSError, ValueError):
        for line in _OWN_GROUPS.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                own = Path(path.lstrip("/"))
                mounts = {controller, controllers} if controllers else {""}  # such as "cpu" and "cpu,cpuacct"
                folders += [_CGROUPS / mount / part for mount in mounts for part in (own, *own.parents)]
    return folders


def _container_room() -> list[int]:
    """Returns the bytes that are left under each cgroup's limit."""
    rooms = []
    for folder in _control_groups("memory"):
        for limit, usage in ("max", "current"), ("limit_in_bytes", "usage_in_bytes"):  # v2, v1
            with suppress(OSError, ValueError):
                room = int((folder / f"memory.{limit}").read_text()) - int((folder / f"memory.{usage}").read_text())
                rooms.append(room)
                statistics = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                # Linux can reclaim this file cache. In cgroups v1, only the total includes the nested groups.
                rooms[-1] += int(statistics.get("total_inactive_file", statistics.get("inactive_file", 0)))
    return rooms


def _rlimit_room() -> list[int]:
    if sys.platform == "win32":
        return []
    import resource

    used = psutil.Process().memory_info()
    rooms = []
    for kind, taken in (resource.RLIMIT_AS, used.vms), (resource.RLIMIT_DATA, getattr(used, "data", used.rss)):
        soft_limit, _ = resource.getrlimit(kind)
        if soft_limit != resource.RLIM_INFINITY:
            rooms.append(soft_limit - taken)
    return rooms


def has_idle_core() -> bool:
    """Returns whether Linux has fewer threads to run than cores, at this moment. Other systems are assumed to."""
    try:
        running = int(_LOAD.read_text().split()[3].partition("/")[0])
    except (OSError, ValueError, IndexError):
        return True
    return running < (os.cpu_count() or 1)


def cores() -> int:
    """Returns the number of cores that this process can use, given its affinity and its cgroups' CPU quotas."""
    counts = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    for folder in _control_groups("cpu"):
        for names in ["max"], ["cfs_quota_us", "cfs_period_us"]:  # v2, v1
            with suppress(OSError, ValueError):
                quota, period = (int(word) for name in names for word in (folder / f"cpu.{name}").read_text().split())
                if quota > 0:
                    counts.append(ceil(quota / period))
    return max(1, min(counts))
