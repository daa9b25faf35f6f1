"""The example embedding server, written with aiohttp: the same routes, checks, padding, batching and two streams."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from time import process_time

from models_torch import load, open_torch
from protocol import serve

MAX_BATCH, MAX_LENGTH, VOCABULARY, STREAMS = 64, 64, 30522, 2
BATCH_SIZES, LENGTHS = (1, 2, 4, 8, 16, 32, 64), (32, 64)


class Service:
    """With `threaded`, batches are enqueued on a thread. Otherwise that is done on the loop, which polls for their end."""

    def __init__(self, torch, model, threaded):
        self.torch, self.model, self.waiting = torch, model, asyncio.Queue()
        self.model_thread = ThreadPoolExecutor(1) if threaded else None

    def enqueue(self, sequences, stream):
        torch, longest = self.torch, max(map(len, sequences))
        rows = next(size for size in BATCH_SIZES if size >= len(sequences))
        length = next(size for size in LENGTHS if size >= longest)
        padded = torch.empty(2, rows, length, dtype=torch.int64, pin_memory=True)
        ids, mask = padded.numpy()
        ids[:], mask[:] = 0, 0
        mask[:, 0] = 1
        for row, sequence in enumerate(sequences):
            ids[row, : len(sequence)] = sequence
            mask[row, : len(sequence)] = 1
        with torch.cuda.stream(stream):
            return self.model.run(list(padded.cuda(non_blocking=True)))[0].to("cpu", non_blocking=True)

    async def embed_all(self, sequences, stream):
        if self.model_thread:
            vectors = await asyncio.wrap_future(self.model_thread.submit(self.enqueue, sequences, stream))
            await asyncio.to_thread(stream.synchronize)
        else:
            vectors = self.enqueue(sequences, stream)
            while not stream.query():
                await asyncio.sleep(0)
        return vectors[: len(sequences)].tolist()

    async def work(self, stream):
        while True:
            batch = [await self.waiting.get()]
            while len(batch) < MAX_BATCH and not self.waiting.empty():
                batch.append(self.waiting.get_nowait())
            try:
                vectors = await self.embed_all([ids for ids, _ in batch], stream)
            except Exception as error:  # noqa: BLE001 - each request gets it
                vectors = [error] * len(batch)
            for (_, answer), vector in zip(batch, vectors):
                if not answer.done():
                    (answer.set_exception if isinstance(vector, Exception) else answer.set_result)(vector)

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

        streams = [self.torch.cuda.Stream() for _ in range(STREAMS)]
        for rows, length in product(BATCH_SIZES, LENGTHS):
            await self.embed_all([[0] * length] * rows, streams[0])

        app = web.Application()
        app.add_routes([web.post("/embed", embed), web.get("/health", health)])
        runner = web.AppRunner(app, access_log=None)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        self.workers = [asyncio.create_task(self.work(stream)) for stream in streams]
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
