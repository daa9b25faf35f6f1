import type { IncomingMessage } from 'node:http';
import { HttpError, readJson } from '../json-server.js';
import type { Query, VectorIndex } from './vector-index.js';

const MAX_K = 100;

/** Reads and checks a body such as `{ "vector": [0.1, 0.7], "k": 10 }`. */
export async function readQuery(request: IncomingMessage, { rows, dimensions }: VectorIndex): Promise<Query> {
  const mostK = Math.min(MAX_K, rows);
  const { vector, k = Math.min(10, mostK) } = await readJson(request);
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
