import type { Device, DeviceBuffer, Stream } from 'gpu-streams';
import { BLOCK, SLICE, SOURCE, TILE } from './kernels.js';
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

/** For each query, `count` scores and the rows that they belong to. All queries share `ids` if `idPitch` is 0. */
interface Candidates {
  scores: DeviceBuffer<'f32'>;
  ids: DeviceBuffer<'u32'>;
  count: number;
  idPitch: number;
}

/** Uploads `vectors`, which stay until the device is closed. */
export async function createIndex(device: Device, vectors: Vectors): Promise<VectorIndex> {
  const { rows, dimensions } = vectors;
  const program = await device.compile(SOURCE);
  const score = program.kernel('score', ['f32*', 'const f32*', 'const f32*', 'u32', 'u32']);
  const keepBest = program.kernel('keep_best', ['f32*', 'u32*', 'f32*', 'const u32*', 'u32', 'u32', 'u32']);
  const columns = await device.allocAsync('f32', rows * dimensions);
  const rowIds = await device.allocAsync('u32', rows);
  const upload = device.defaultStream;
  upload.write(columns, unitColumns(vectors), { borrow: true });
  upload.write(
    rowIds,
    new Uint32Array(rows).map((_, row) => row),
  );
  await upload.synchronize();

  /** A tournament: each round keeps the `k` best of every slice, until one slice is left. */
  async function best(
    from: Candidates,
    queries: number,
    k: number,
    stream: Stream,
  ): Promise<[Uint32Array, Float32Array]> {
    const slices = Math.ceil(from.count / SLICE);
    const count = slices * k;
    using scores = await device.allocAsync('f32', queries * count);
    using ids = await device.allocAsync('u32', queries * count);
    const size = { grid: [slices, queries], block: BLOCK } as const;
    stream.launch(keepBest, size, [scores, ids, from.scores, from.ids, from.count, from.idPitch, k]);
    if (slices === 1) return Promise.all([stream.read(ids), stream.read(scores)]);
    return await best({ scores, ids, count, idPitch: count }, queries, k, stream);
  }

  async function search(queries: readonly Query[], stream: Stream): Promise<Matches[]> {
    const tiles = Math.ceil(queries.length / TILE);
    const padded = new Float32Array(tiles * TILE * dimensions);
    for (const [q, { vector }] of queries.entries()) padded.set(vector, q * dimensions);
    using batch = await device.allocAsync('f32', padded.length);
    using all = await device.allocAsync('f32', tiles * TILE * rows);
    stream.write(batch, padded);
    stream.launch(score, { threads: [rows, tiles], block: BLOCK }, [all, columns, batch, rows, dimensions]);

    const most = Math.max(...queries.map(({ k }) => k));
    const [ids, scores] = await best(
      { scores: all, ids: rowIds, count: rows, idPitch: 0 },
      queries.length,
      most,
      stream,
    );
    return queries.map(({ k }, q) => ({
      ids: [...ids.subarray(q * most, q * most + k)],
      scores: [...scores.subarray(q * most, q * most + k)],
    }));
  }

  return { rows, dimensions, search };
}
