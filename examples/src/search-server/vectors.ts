import { DataLoader, openDataset } from 'gpu-streams/data';

/** A matrix with one vector in each row. */
export interface Vectors {
  values: Float32Array;
  rows: number;
  dimensions: number;
}

/** Reads a float32 matrix from a .npy file. */
export async function readVectors(path: string): Promise<Vectors> {
  await using dataset = await openDataset({ vector: path });
  await using loader = new DataLoader(dataset, { batchSize: Math.max(dataset.length, 1) });
  const [dimensions, ...others] = dataset.fields.vector.shape;
  for await (const { data, size } of loader) {
    if (data.vector instanceof Float32Array && dimensions && others.length === 0) {
      return { values: data.vector, rows: size, dimensions };
    }
  }
  throw new Error(`${path} must hold a float32 matrix with a vector in each row`);
}

export function randomVectors(rows: number, dimensions: number): Vectors {
  const values = new Float32Array(rows * dimensions);
  for (let i = 0; i < values.length; i++) values[i] = Math.random() - 0.5;
  return { values, rows, dimensions };
}

/** Scales each vector to length 1, so that a dot product is a cosine, and stores them a dimension at a time. */
export function unitColumns({ values, rows, dimensions }: Vectors): Float32Array {
  const columns = new Float32Array(values.length);
  for (let row = 0; row < rows; row++) {
    const at = row * dimensions;
    let squares = 0;
    for (let d = 0; d < dimensions; d++) squares += (values[at + d] ?? 0) ** 2;
    if (!Number.isFinite(squares)) throw new RangeError(`Vector ${row} holds NaN or an infinity`);
    const length = Math.sqrt(squares) || 1;
    for (let d = 0; d < dimensions; d++) columns[d * rows + row] = (values[at + d] ?? 0) / length;
  }
  return columns;
}
