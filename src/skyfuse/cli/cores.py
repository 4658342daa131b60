"""Caps the cores that a command uses."""

import ctypes
import os
import sys


def limit_cores(wanted: int | None) -> int:
    """Confine this process and its children to `wanted` cores, and return how many it has."""
    if sys.platform != "linux":
        return min(wanted or sys.maxsize, os.cpu_count() or 1)
    # Starting from the core that the system gave us keeps several capped runs off each other's.
    current = ctypes.CDLL(None).sched_getcpu()
    cores = sorted(os.sched_getaffinity(0), key=lambda core: (core < current, core))[:wanted]
    os.sched_setaffinity(0, cores)
    return len(cores)
