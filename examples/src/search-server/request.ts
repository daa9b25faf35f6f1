import type { IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import type { Query, VectorIndex } from './vector-index.js';

const MAX_BODY_BYTES = 2 ** 20;
const MAX_K = 100;

/** A refusal that the client is told about. */
export class HttpError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** Reads and checks a body such as `{ "vector": [0.1, 0.7], "k": 10 }`. */
export async function readQuery(request: IncomingMessage, { rows, dimensions }: VectorIndex): Promise<Query> {
  const bytes = Number(request.headers['content-length']);
  if (Number.isNaN(bytes)) throw new HttpError(411, 'The request needs a Content-Length');
  if (bytes > MAX_BODY_BYTES) throw new HttpError(413, `The body may have at most ${MAX_BODY_BYTES} bytes`);
  const body = await json(request).catch(() => {
    throw new HttpError(400, 'The body is not JSON');
  });

  const mostK = Math.min(MAX_K, rows);
  const { vector, k = Math.min(10, mostK) }: { vector?: unknown; k?: unknown } = body ?? {};
  if (!Array.isArray(vector) || vector.length !== dimensions || !vector.every(Number.isFinite)) {
    throw new HttpError(400, `"vector" must be an array of ${dimensions} numbers`);
  }
  if (typeof k !== 'number' || !Number.isInteger(k) || k < 1 || k > mostK) {
    throw new HttpError(400, `"k" must be an integer from 1 to ${mostK}`);
  }
  const length = Math.hypot(...vector);
  if (length === 0) throw new HttpError(400, '"vector" must not be all zeros');
  if (!Number.isFinite(length)) throw new HttpError(400, '"vector" is too long to scale');
  return { vector: vector.map((value) => value / length), k };
}
