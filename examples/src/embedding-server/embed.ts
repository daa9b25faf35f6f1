import type { Stream } from 'gpu-streams';
import type { Model } from 'gpu-streams/models';

/** The largest input that the model takes. */
export interface Limits {
  maxBatch: number;
  maxLength: number;
}

const SHORTEST = 32;

/** `least`, its doublings, and `most`. A model's first run with each shape is slow, so inputs are padded to these few sizes. */
function sizes(least: number, most: number): number[] {
  return least >= most ? [most] : [least, ...sizes(2 * least, most)];
}

const padded = (size: number, least: number, most: number) =>
  sizes(least, most).find((each) => each >= size) ?? most;

/** Runs the model with every shape that `embed` uses, so that no request waits while it prepares for one. */
export async function warmUp(model: Model, limits: Limits, stream: Stream): Promise<void> {
  for (const rows of sizes(1, limits.maxBatch)) {
    for (const length of sizes(SHORTEST, limits.maxLength)) {
      await embed(model, new Array(rows).fill(new Array(length).fill(0)), limits, stream);
    }
  }
}

/** Runs the model once for a batch of token sequences, and gives a vector for each. */
export async function embed(
  model: Model,
  sequences: readonly (readonly number[])[],
  { maxBatch, maxLength }: Limits,
  stream: Stream,
): Promise<Float32Array[]> {
  const rows = padded(sequences.length, 1, maxBatch);
  const length = padded(Math.max(...sequences.map((sequence) => sequence.length)), SHORTEST, maxLength);
  const paddedIds = new BigInt64Array(rows * length);
  const paddedMask = new BigInt64Array(paddedIds.length);
  for (let row = 0; row < rows; row++) {
    const sequence = sequences[row] ?? [0];
    paddedIds.set(sequence.map(BigInt), row * length);
    paddedMask.fill(1n, row * length, row * length + sequence.length);
  }

  using ids = await model.device.allocAsync('i64', [rows, length]);
  using mask = await model.device.allocAsync('i64', ids.shape);
  stream.write(ids, paddedIds);
  stream.write(mask, paddedMask);
  const [output] = await model.run(stream, [ids, mask]);
  using vectors = output;

  const values = await stream.read(vectors);
  const [, width = 0] = vectors.shape;
  if (!(values instanceof Float32Array) || vectors.shape.length !== 2) {
    throw new Error(
      `The model gives ${vectors.dtype} [${vectors.shape.join(', ')}], not an f32 vector for each sequence`,
    );
  }
  return sequences.map((_, row) => values.subarray(row * width, (row + 1) * width));
}
