"""CuPy in the launch suite, blocking and under asyncio. Argument: the CUDA device's index."""

import asyncio
from functools import partial
from time import perf_counter

from launching import OPERANDS, SOURCE, LaunchPeer
from protocol import serve

ONE = (1,)


class CuPy(LaunchPeer):
    def __init__(self, index):
        import cupy

        self.description = cupy.__version__
        cupy.cuda.Device(int(index)).use()
        self.stream = cupy.cuda.Stream(non_blocking=True)
        self.stream.use()
        self.module = cupy.RawModule(code=SOURCE)
        self.accumulate = self.module.get_function("accumulate")
        self.operands = tuple(cupy.array([value], dtype=cupy.int32) for value in OPERANDS)
        self.total = self.operands[0]
        self.launch_empty = partial(self.module.get_function("empty"), ONE, ONE, ())
        self.finish = self.stream.synchronize
        self.loop = asyncio.new_event_loop()

    def launch_accumulate(self, count):
        kernel, operands = self.accumulate, self.operands
        for _ in range(count):
            kernel(ONE, ONE, operands)

    def latency_by_host_function(self, count):
        def wake(future):
            self.loop.call_soon_threadsafe(future.set_result, None)

        def finished():
            future = self.loop.create_future()
            self.stream.launch_host_func(wake, future)
            return future

        return self.loop.run_until_complete(self._awaited_latency(count, finished))

    def latency_by_thread(self, count):
        finished = partial(asyncio.to_thread, self.finish)
        return self.loop.run_until_complete(self._awaited_latency(count, finished))

    async def _awaited_latency(self, count, finished):
        times = []
        for _ in range(count):
            start = perf_counter()
            self.launch_empty()
            await finished()
            times.append((perf_counter() - start) * 1e6)
        return {"time": times}


serve(CuPy)
