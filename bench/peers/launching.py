"""What the peers of the launch and waits suites share."""

from pathlib import Path
from time import perf_counter, thread_time

from meters import with_cpu

_KERNELS = Path(__file__).parent.parent / "kernels"
SOURCE = (_KERNELS / "as-cuda.h").read_text() + (_KERNELS / "kernels.cl").read_text()

# The starting values of the three buffers of the kernels `step_add` and `step_xor`.
OPERANDS = (0, 2, 3)


class LaunchPeer:
    """The benchmarks. A subclass supplies these methods:

    launch_empty()          queues the empty kernel
    launch_steps(n)         queues `step_add` and `step_xor` in turn, with the scalars 0 to n - 1
    finish()                blocks until the stream is idle
    take_total()            returns the value of the first buffer, and leaves it zero
    """

    def latency(self, count):
        def measure():
            launch, finish, times = self.launch_empty, self.finish, []
            for _ in range(count):
                start = perf_counter()
                launch()
                finish()
                times.append((perf_counter() - start) * 1e6)
            return {"time": times}

        return with_cpu(measure)

    def steps(self, count):
        def measure():
            start, thread = perf_counter(), thread_time()
            self.launch_steps(count)
            calls = perf_counter() - start
            self.finish()
            seconds = {
                "time": perf_counter() - start,
                "in the calls": calls,
                "calling thread": thread_time() - thread,
            }
            return {metric: taken * 1e6 / count for metric, taken in seconds.items()}

        samples = with_cpu(measure)
        total, expected = self.take_total(), self.total_after(count)
        if total != expected:
            raise RuntimeError(f"wrong result: {total}, not {expected}")
        return samples

    def total_after(self, count):
        x, a, b = OPERANDS
        for k in range(count):
            x = ((x ^ k) * b + a if k % 2 else x * b + a + k) % 2**32
        return x
