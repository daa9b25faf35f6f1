import type { Device, Stream } from 'gpu-streams';
import { loadOps } from 'gpu-streams/ops';
import { SOURCE, TILE } from './kernels.js';
import { unitColumns, type Vectors } from './vectors.js';

/** Asks for the `k` stored vectors nearest to `vector`, which has length 1. */
export interface Query {
  vector: readonly number[];
  k: number;
}

/** Row numbers and their cosine similarities, best first. */
export interface Matches {
  ids: number[];
  scores: number[];
}

/** Vectors on a device, searched exactly. */
export interface VectorIndex {
  rows: number;
  dimensions: number;
  search(queries: readonly Query[], stream: Stream): Promise<Matches[]>;
}

/** Uploads `vectors`, which stay until the device is closed. */
export async function createIndex(device: Device, vectors: Vectors): Promise<VectorIndex> {
  const { rows, dimensions } = vectors;
  const program = await device.compile(SOURCE);
  const score = program.kernel('score', ['out f32*', 'const f32*', 'const f32*', 'u32', 'u32']);
  const ops = await loadOps(device);
  const columns = await device.allocAsync('f32', rows * dimensions);
  await device.defaultStream.write(columns, unitColumns(vectors), { borrow: true });

  async function search(queries: readonly Query[], stream: Stream): Promise<Matches[]> {
    const tiles = Math.ceil(queries.length / TILE);
    const padded = new Float32Array(tiles * TILE * dimensions);
    for (const [q, { vector }] of queries.entries()) padded.set(vector, q * dimensions);
    using batch = await device.allocAsync('f32', padded.length);
    using all = await device.allocAsync('f32', [tiles * TILE, rows]);
    stream.write(batch, padded);
    stream.launch(score, { threads: [rows, tiles] }, [all, columns, batch, rows, dimensions]);

    const most = Math.max(...queries.map(({ k }) => k));
    const best = ops.topK(stream, all.rows(0, queries.length), most);
    using values = best.values;
    using indices = best.indices;
    const [ids, scores] = await Promise.all([stream.read(indices), stream.read(values)]);
    return queries.map(({ k }, q) => ({
      ids: [...ids.subarray(q * most, q * most + k)],
      scores: [...scores.subarray(q * most, q * most + k)],
    }));
  }

  return { rows, dimensions, search };
}
