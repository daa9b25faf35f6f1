"""Measuring for the Python peers, as src/harness/meters.ts does it for the library."""

from time import perf_counter, process_time


def with_cpu(measure):
    """Adds the metric "CPU" to what `measure()` returns: the use of all threads, in percent of a core."""
    wall, cpu = perf_counter(), process_time()
    samples = measure()
    return {**samples, "CPU": 100 * (process_time() - cpu) / (perf_counter() - wall)}
