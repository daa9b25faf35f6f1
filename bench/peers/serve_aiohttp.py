"""An embeddings server on aiohttp, which batches whatever is waiting and runs it as embed_by_hand.py does."""

import asyncio
import base64
import queue
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from aiohttp import web
from embed_by_hand import ByHand
from protocol import serve

MAX_BATCH = 1024


class Server:
    def __init__(self, folder: str) -> None:
        self.thread = ThreadPoolExecutor(1)
        self.model = self.thread.submit(ByHand, folder).result()
        self.description = f"aiohttp, with {self.model.description}"

    def start(self) -> str:
        urls: queue.Queue[str] = queue.Queue()
        threading.Thread(target=lambda: asyncio.run(self.listen(urls)), daemon=True).start()
        return urls.get()

    async def listen(self, urls: queue.Queue[str]) -> None:
        waiting: asyncio.Queue[tuple[list[str], asyncio.Future[Any]]] = asyncio.Queue()

        async def embeddings(request: web.Request) -> web.Response:
            answer = asyncio.get_running_loop().create_future()
            waiting.put_nowait(((await request.json())["input"], answer))
            data = [
                {"object": "embedding", "index": index, "embedding": base64.b64encode(vector).decode()}
                for index, vector in enumerate(await answer)
            ]
            return web.json_response({"object": "list", "model": "any", "data": data})

        async def health(_: web.Request) -> web.Response:
            return web.json_response({"status": "ok"})

        app = web.Application()
        app.add_routes([web.post("/v1/embeddings", embeddings), web.get("/health", health)])
        runner = web.AppRunner(app, access_log=None)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start()
        urls.put(f"http://127.0.0.1:{runner.addresses[0][1]}")
        while True:
            batch = [await waiting.get()]
            texts = list(batch[0][0])
            while len(texts) < MAX_BATCH and not waiting.empty():
                batch.append(waiting.get_nowait())
                texts += batch[-1][0]
            vectors = (await asyncio.wrap_future(self.thread.submit(self.model.embed, texts))).numpy()
            for own, answer in batch:
                if not answer.done():
                    answer.set_result(vectors[: len(own)])
                vectors = vectors[len(own) :]


if __name__ == "__main__":
    serve(Server)
