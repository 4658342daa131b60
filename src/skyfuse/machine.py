"""How a process uses the machine's cores and memory."""

import ctypes
import os
import platform
import sys

# Each recording has a core to itself, so the libraries' own thread pools would only compete.
ONE_THREAD = dict.fromkeys(
    (
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "MKL_NUM_THREADS",
        "VECLIB_MAXIMUM_THREADS",
        "OPENCV_FOR_THREADS_NUM",
    ),
    "1",
)
# Recordings in hand at once. Each costs memory, and more would queue for the interpreter's lock.
MAX_WORKERS = 6
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def limit_cores(wanted: int | None) -> int:
    """Confine this process and its children to `wanted` cores, and return how many it has."""
    if sys.platform != "linux":
        return min(wanted or sys.maxsize, os.cpu_count() or 1)
    # Starting from the core that the system gave us keeps several capped runs off each other's.
    current = ctypes.CDLL(None).sched_getcpu()
    cores = sorted(os.sched_getaffinity(0), key=lambda core: (core < current, core))[:wanted]
    os.sched_setaffinity(0, cores)
    return len(cores)


def keep_memory() -> None:
    """Or glibc hands each large array back, and a tenth of the time goes on page faults."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_TRIM_THRESHOLD, 2**28)
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 2**25)
        # In one heap, or each new thread would keep a store of its own.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def return_memory() -> None:
    """What is free between blocks in use stays with the process, and over days that adds up."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
