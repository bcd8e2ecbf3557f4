"""How a job is timed."""

import statistics
import time
from collections.abc import Callable, Mapping
from typing import Any

import jax

ROUNDS = 3
TURN_SECONDS, TURN_CALLS = 0.3, 40
SLOW_SECONDS = 1.0

Result = dict[str, Any]


def seconds_of(call: Callable[[], Any]) -> float:
    start = time.perf_counter()
    jax.block_until_ready(call())
    return time.perf_counter() - start


def race(ours: Callable[[], Any], peers: Mapping[str, Callable[[], Any]]) -> Result:
    """Median seconds a call, in turns after a warm-up, and the speed-up over the fastest peer.

    A turn repeats its call, because the contender before it leaves its threads spinning and the heap unmapped.
    A contender that takes over a second has only two turns.
    """
    calls = {"tfjax": ours, **peers}
    for call in calls.values():
        seconds_of(call)
    times: dict[str, list[float]] = {name: [] for name in calls}
    for turn in range(ROUNDS):
        for name, call in calls.items():
            if turn < 2 or times[name][-1] < SLOW_SECONDS:
                repeats = [seconds_of(call)]
                while sum(repeats) < TURN_SECONDS and len(repeats) < TURN_CALLS:
                    repeats.append(seconds_of(call))
                times[name].append(statistics.median(repeats))
    medians = {name: statistics.median(values) for name, values in times.items()}
    seconds = medians.pop("tfjax")
    if not medians:
        return {"seconds": seconds}
    fastest = min(medians, key=medians.__getitem__)
    return {
        "seconds": seconds,
        "peer": fastest,
        "speedup": medians[fastest] / seconds,
        "peer_seconds": medians,
    }


def compile_timed(function: Any, *arguments: Any, **keywords: Any) -> tuple[Any, Result]:
    """A jitted function compiled, with the time that took and the memory it needs beyond its input and output."""
    start = time.perf_counter()
    compiled = function.lower(*arguments, **keywords).compile()
    seconds = time.perf_counter() - start
    return compiled, {
        "compile_seconds": seconds,
        "peak_mib": compiled.memory_analysis().temp_size_in_bytes / 2**20,
    }
