import type { StreamPool } from 'gpu-streams';
import { type JsonServer, serveJson } from '../json-server.js';
import { readQuery } from './request.js';
import type { Query, VectorIndex } from './vector-index.js';

/** Serves `POST /search` and `GET /health` on the loopback interface. */
export function serve(index: VectorIndex, pool: StreamPool, port: number): Promise<JsonServer> {
  /** The searches that have not been answered, and what has reached the device so far. */
  const counts = { searching: 0, requests: 0, batches: 0 };
  const batcher = pool.batcher(
    (queries: Query[], stream) => {
      counts.requests += queries.length;
      counts.batches++;
      return index.search(queries, stream);
    },
    { maxSize: 16, maxQueued: 1024 },
  );

  return serveJson(
    {
      'POST /search': async (request, signal) => {
        const query = await readQuery(request, index);
        counts.searching++;
        return batcher.run(query, { signal }).finally(() => counts.searching--);
      },
      'GET /health': () => ({ ...counts, queued: pool.queued, running: pool.running }),
    },
    pool,
    port,
  );
}
