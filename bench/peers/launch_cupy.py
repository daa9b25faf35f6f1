"""CuPy in the launch and waits suites, blocking and under asyncio. Argument: the CUDA device's index."""

import asyncio
from functools import partial
from time import perf_counter

from launching import OPERANDS, SOURCE, LaunchPeer
from meters import with_cpu
from protocol import serve

ONE = (1,)


class CuPy(LaunchPeer):
    def __init__(self, index):
        import cupy

        self.description = cupy.__version__
        self.uint32 = cupy.uint32
        cupy.cuda.Device(int(index)).use()
        self.stream = cupy.cuda.Stream(non_blocking=True)
        self.stream.use()
        self.event = cupy.cuda.Event(disable_timing=True)
        self.module = cupy.RawModule(code=SOURCE)
        self.step_kernels = [self.module.get_function(name) for name in ("step_add", "step_xor")]
        self.operands = [cupy.array([value], dtype=cupy.uint32) for value in OPERANDS]
        self.spin_state = cupy.zeros(2, dtype=cupy.uint32)
        self.launch_empty = partial(self.module.get_function("empty"), ONE, ONE, ())
        self.finish = self.stream.synchronize
        self.loop = asyncio.new_event_loop()

    def launch_steps(self, count):
        # CuPy passes a Python integer as 64 bits, of which the kernel takes the low half. That is faster than
        # making a NumPy scalar for each launch.
        (add, xor), (x, a, b) = self.step_kernels, self.operands
        for k in range(0, count, 2):
            add(ONE, ONE, (x, a, b, k))
            xor(ONE, ONE, (x, a, b, k + 1))

    def take_total(self):
        total = self.operands[0].item()
        self.operands[0].fill(0)
        self.finish()
        return total

    def awaited_latency(self, count, way):
        return self._await_each(count, self.launch_empty, getattr(self, f"_by_{way}"))

    def awaited_spins(self, count, ticks):
        self.spin_state.fill(0)
        launch = partial(self.module.get_function("spin"), ONE, ONE, (self.spin_state, self.uint32(ticks)))
        samples = self._await_each(count, launch, self._by_event)
        if self.spin_state[0].item() != count:
            raise RuntimeError("wrong result: a kernel did not run")
        return samples

    async def _by_event(self):
        event = self.event
        event.record(self.stream)
        while not event.done:
            await asyncio.sleep(0)

    async def _by_stream(self):
        stream = self.stream
        while not stream.done:
            await asyncio.sleep(0)

    def _by_host_function(self):
        future = self.loop.create_future()
        self.stream.launch_host_func(partial(self.loop.call_soon_threadsafe, future.set_result), None)
        return future

    def _await_each(self, count, launch, finished):
        async def measure():
            times = []
            for _ in range(count):
                start = perf_counter()
                launch()
                await finished()
                times.append((perf_counter() - start) * 1e6)
            return {"time": times}

        return with_cpu(lambda: self.loop.run_until_complete(measure()))


serve(CuPy)
