"""Keeps glibc from unmapping a result's memory after each call.

XLA allocates on worker threads, and glibc gives each thread heaps of 64 MiB. Once other work has filled a part of a
heap, a large result needs a new one, which glibc unmaps as soon as the result is freed. Every call then takes a page
fault for each 4 KiB that it writes, and those cost more than a spectrogram does.
"""

import ctypes
import functools
import os
import platform

SPARE = 60 * 2**20  # Just under a heap, so that any further empty heaps are still given back.
M_TRIM_THRESHOLD, M_TOP_PAD, M_MMAP_THRESHOLD = -1, -2, -3


@functools.cache
def keep_a_spare_heap() -> None:
    """Has glibc keep one heap's worth of freed memory, unless the user has tuned it by the environment."""
    is_tuned = "malloc" in os.environ.get("GLIBC_TUNABLES", "") or "MALLOC_TOP_PAD_" in os.environ
    if platform.libc_ver()[0] == "glibc" and not is_tuned:
        # Any setting stops the two thresholds from rising with use. Older versions refuse one above 32 MiB.
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_THRESHOLD, 2**25)
        for parameter in (M_TOP_PAD, M_TRIM_THRESHOLD, M_MMAP_THRESHOLD):
            mallopt(parameter, SPARE)
