import { types } from 'node:util';
import { checkInteger, type DType, expectation, wrongType } from '#support';
import { scalarBytes } from '../compile/scalars.js';

// The arguments of a launch that are neither scalars nor buffers.

/** Checks a value, and writes its bytes as an even number of words, from `at` on. */
export type Packer = (name: string, value: unknown, words: number[], at: number) => void;

/** The alignment of OpenCL C's largest type, which a kernel may cast any `__local` pointer to. */
const LOCAL_ALIGNMENT = 128;

function writeWords(bytes: Uint8Array, words: number[], at: number): void {
  const padded = new Int32Array(2 * Math.ceil(bytes.length / 8));
  new Uint8Array(padded.buffer).set(bytes);
  for (let i = 0; i < padded.length; i++) words[at + i] = padded[i] as number;
}

export function packVector({ dtype, lanes, bytes }: { dtype: DType; lanes: number; bytes: number }): Packer {
  return (name, value, words, at) => {
    if (!Array.isArray(value) && !types.isTypedArray(value))
      throw wrongType(name, `an array of ${lanes} lanes`, value);
    if (value.length !== lanes)
      throw new RangeError(expectation(`the length of ${name}`, `${lanes}`, value.length));
    const vector = new Uint8Array(bytes);
    for (let lane = 0; lane < lanes; lane++) {
      const encoded = scalarBytes(dtype, `each lane of ${name}`, value[lane]);
      vector.set(encoded, lane * encoded.length);
    }
    writeWords(vector, words, at);
  };
}

export function packStruct(bytes: number): Packer {
  return (name, value, words, at) => {
    if (!ArrayBuffer.isView(value)) throw wrongType(name, `a typed array of ${bytes} bytes`, value);
    if (value.byteLength !== bytes)
      throw new RangeError(
        expectation(`the size of ${name}`, `${bytes} bytes, padding included`, value.byteLength),
      );
    writeWords(new Uint8Array(value.buffer, value.byteOffset, bytes), words, at);
  };
}

export const packLocalSize: Packer = (name, value, words, at) => {
  words[at] = checkInteger(`${name}, the bytes of __local memory,`, value, 0);
  words[at + 1] = 0;
};

/**
 * Returns the bytes that the `__local` arguments take together. Their sizes stand at `positions` of `words`.
 * With `asOffsets`, as on CUDA, each is replaced by its offset in the launch's shared memory.
 */
export function layOutLocals(words: number[], positions: readonly number[], asOffsets: boolean): number {
  let end = 0;
  for (const at of positions) {
    const start = asOffsets ? Math.ceil(end / LOCAL_ALIGNMENT) * LOCAL_ALIGNMENT : end;
    end = start + (words[at] as number);
    if (asOffsets) words[at] = start;
  }
  return end;
}
