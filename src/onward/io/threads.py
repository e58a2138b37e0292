"""How many threads decoding may use."""

import os

MAX_THREADS = 8  # Each holds frames, and decoding gains little from more.


def decoding_threads() -> int:
    asked = os.environ.get("OMP_NUM_THREADS", "")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, min(int(asked) if asked.isdecimal() else cores or 1, MAX_THREADS))
