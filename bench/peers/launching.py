"""What the peers of the launch suite share."""

from pathlib import Path
from time import perf_counter

_KERNELS = Path(__file__).parent.parent / "kernels"
SOURCE = (_KERNELS / "as-cuda.h").read_text() + (_KERNELS / "kernels.cl").read_text()

# The starting values of the three arguments of the kernel `accumulate`.
OPERANDS = (0, 2, 3)


class LaunchPeer:
    """The benchmarks. A subclass supplies `total`, the first operand, and these methods:

    launch_empty()          queues the empty kernel
    launch_accumulate(n)    queues the kernel `accumulate` n times
    finish()                blocks until the stream is idle
    """

    def latency(self, count):
        launch, finish, times = self.launch_empty, self.finish, []
        for _ in range(count):
            start = perf_counter()
            launch()
            finish()
            times.append((perf_counter() - start) * 1e6)
        return {"time": times}

    def launches(self, count):
        before = self.total.item()
        start = perf_counter()
        self.launch_accumulate(count)
        self.finish()
        elapsed = perf_counter() - start
        added = self.total.item() - before
        if added != count * OPERANDS[1] * OPERANDS[2]:
            raise RuntimeError(f"wrong result: {count} launches added {added}")
        return {"time": elapsed * 1e6 / count}
