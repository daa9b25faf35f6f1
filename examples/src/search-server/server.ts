import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { StreamPool } from 'gpu-streams';
import { Batcher } from './batcher.js';
import { HttpError, readQuery } from './request.js';
import type { VectorIndex } from './vector-index.js';

const MAX_BATCH = 16;
const MAX_QUEUED_BATCHES = 64;

/** Serves `POST /search` and `GET /health` on the loopback interface. */
export async function serve(index: VectorIndex, pool: StreamPool, port: number) {
  const batcher = new Batcher(pool, MAX_BATCH, index.search);
  let searching = 0;

  async function route(request: IncomingMessage, signal: AbortSignal): Promise<object> {
    const target = `${request.method} ${request.url}`;
    if (target === 'GET /health')
      return { searching, queued: pool.queued, running: pool.running, ...batcher.totals };
    if (target !== 'POST /search') throw new HttpError(404, 'The routes are POST /search and GET /health');
    const query = await readQuery(request, index);
    if (pool.queued >= MAX_QUEUED_BATCHES) throw new HttpError(503, 'The device is too busy');
    searching++;
    return batcher.ask(query, signal).finally(() => searching--);
  }

  const server = createServer((request, response) => {
    const client = new AbortController();
    response.on('close', () => response.writableEnded || client.abort());
    const reply = (status: number, body: object) => {
      if (!server.listening) response.setHeader('connection', 'close'); // An idle one would hold up the shutdown.
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    };
    route(request, client.signal).then(
      (body) => reply(200, body),
      (error) => {
        if (request.socket.destroyed) return;
        if (error instanceof HttpError) return reply(error.status, { error: error.message });
        console.error(error);
        reply(500, { error: 'The search failed' });
      },
    );
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,

    /** Takes no more connections, and answers the requests in hand. At the deadline, drops those that are left. */
    async shutDown(deadline: AbortSignal): Promise<void> {
      deadline.addEventListener('abort', () => server.closeAllConnections());
      await once(server.close(), 'close');
      await pool.close({ signal: deadline });
    },
  };
}
