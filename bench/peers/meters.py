"""Measuring for the Python peers, as src/harness/meters.ts does it for the library."""

import multiprocessing
import os
from collections.abc import Callable
from time import perf_counter, process_time


def with_cpu(measure):
    """Adds the metric "CPU" to what `measure()` returns: the use of all threads, in percent of a core."""
    wall, cpu = perf_counter(), process_time()
    samples = measure()
    return {**samples, "CPU": 100 * (process_time() - cpu) / (perf_counter() - wall)}


def time_each(count: int, step: Callable[[], object]) -> dict[str, object]:
    """The microseconds of each call as the metric "time", with the metric "CPU"."""

    def once() -> float:
        start = perf_counter()
        step()
        return (perf_counter() - start) * 1e6

    return with_cpu(lambda: {"time": [once() for _ in range(count)]})


def rate_of(count: int, work: Callable[[], object]) -> dict[str, float]:
    """How many things a second `work` does as the metric "rate", with the metric "CPU"."""

    def measure() -> dict[str, float]:
        start = perf_counter()
        work()
        return {"rate": count / (perf_counter() - start)}

    return with_cpu(measure)


def cpu_seconds():
    """The CPU time of this process and of its workers, which are still running."""
    ticks = 0
    for worker in multiprocessing.active_children():
        with open(f"/proc/{worker.pid}/stat") as stat:
            ticks += sum(map(int, stat.read().rpartition(")")[2].split()[11:13]))
    return process_time() + ticks / os.sysconf("SC_CLK_TCK")
