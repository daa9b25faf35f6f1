"""The example embedding server, written with aiohttp: the same routes, checks, padding, batching and two streams."""

import asyncio
import threading
from time import process_time

from models_torch import load, open_torch
from protocol import serve

MAX_BATCH, MAX_LENGTH, LENGTH_STEP, VOCABULARY, STREAMS = 64, 512, 16, 30522, 2


class Service:
    """With `threaded`, batches run on threads. Otherwise they are enqueued on the loop, which polls for their end."""

    def __init__(self, torch, model, threaded):
        self.torch, self.model, self.threaded = torch, model, threaded
        self.waiting, self.model_lock = asyncio.Queue(), threading.Lock()

    def enqueue(self, sequences, stream):
        torch = self.torch
        length = min(-(-max(map(len, sequences)) // LENGTH_STEP) * LENGTH_STEP, MAX_LENGTH)
        padded = torch.zeros(2, len(sequences), length, dtype=torch.int64, pin_memory=True)
        ids, mask = padded.numpy()
        for row, sequence in enumerate(sequences):
            ids[row, : len(sequence)] = sequence
            mask[row, : len(sequence)] = 1
        with self.model_lock, torch.cuda.stream(stream):
            return self.model.run(list(padded.cuda(non_blocking=True)))[0].to("cpu", non_blocking=True)

    def run_blocking(self, sequences, stream):
        vectors = self.enqueue(sequences, stream)
        stream.synchronize()
        return vectors

    async def run_polling(self, sequences, stream):
        vectors = self.enqueue(sequences, stream)
        while not stream.query():
            await asyncio.sleep(0)
        return vectors

    async def work(self, stream):
        while True:
            batch = [await self.waiting.get()]
            while len(batch) < MAX_BATCH and not self.waiting.empty():
                batch.append(self.waiting.get_nowait())
            args = [ids for ids, _ in batch], stream
            vectors = await (asyncio.to_thread(self.run_blocking, *args) if self.threaded else self.run_polling(*args))
            for (_, answer), vector in zip(batch, vectors.tolist()):
                if not answer.done():
                    answer.set_result(vector)

    async def listen(self):
        from aiohttp import web

        async def embed(request):
            ids = (await request.json())["ids"]
            if not 0 < len(ids) <= MAX_LENGTH or not all(type(i) is int and 0 <= i < VOCABULARY for i in ids):
                raise web.HTTPBadRequest()
            answer = asyncio.get_running_loop().create_future()
            self.waiting.put_nowait((ids, answer))
            return web.json_response({"embedding": await answer})

        async def health(_):
            return web.json_response({"queued": self.waiting.qsize()})

        app = web.Application()
        app.add_routes([web.post("/embed", embed), web.get("/health", health)])
        runner = web.AppRunner(app, access_log=None)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        self.workers = [asyncio.create_task(self.work(self.torch.cuda.Stream())) for _ in range(STREAMS)]
        return f"http://127.0.0.1:{runner.addresses[0][1]}"


class Servers:
    def __init__(self, index):
        import aiohttp
        import uvloop

        self.index = int(index)
        self.torch = open_torch(self.index)
        self.description = f"aiohttp {aiohttp.__version__} on uvloop, torch {self.torch.__version__}"
        self.loop, self.services = uvloop.new_event_loop(), []
        threading.Thread(target=self.loop.run_forever, daemon=True).start()

    def start(self, path, threaded):
        """Starts a server, and returns its address."""
        self.services.append(Service(self.torch, load(path, self.index), threaded))
        return asyncio.run_coroutine_threadsafe(self.services[-1].listen(), self.loop).result()

    def cpu_seconds(self):
        return process_time()


serve(Servers)
