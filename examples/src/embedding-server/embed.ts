import type { Stream } from 'gpu-streams';
import type { Model } from 'gpu-streams/models';

/** A model's first run with each shape is slow, so batches are padded to a multiple of this many tokens. */
const LENGTH_STEP = 16;

/** Runs the model once for a batch of token sequences, none longer than `maxLength`, and gives a vector for each. */
export async function embed(
  model: Model,
  sequences: readonly (readonly number[])[],
  maxLength: number,
  stream: Stream,
): Promise<Float32Array[]> {
  const longest = Math.max(...sequences.map(({ length }) => length));
  const length = Math.min(Math.ceil(longest / LENGTH_STEP) * LENGTH_STEP, maxLength);
  const paddedIds = new BigInt64Array(sequences.length * length);
  const paddedMask = new BigInt64Array(paddedIds.length);
  for (const [row, sequence] of sequences.entries()) {
    paddedIds.set(sequence.map(BigInt), row * length);
    paddedMask.fill(1n, row * length, row * length + sequence.length);
  }

  using ids = await model.device.allocAsync('i64', [sequences.length, length]);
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
