import type { FileHandle } from 'node:fs/promises';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Device } from 'gpu-streams';

const TILE_BYTES = 16_384;
/** A chunk is read and uploaded this much at a time. */
const PIECE_BYTES = 2 ** 23;

const KERNELS = `
  // Each block of 256 threads counts one tile in local memory, then adds its counts to the chunk's.
  __kernel void count_bytes(__global const uchar* bytes, uint length, __global uint* counts) {
    __local uint bins[256];
    uint thread = get_local_id(0);
    bins[thread] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    // Equal bytes in a row cost one atomic between them, so that padding does not queue for one bin.
    uint start = get_group_id(0) * ${TILE_BYTES};
    uint end = min(start + ${TILE_BYTES}, length);
    uint value = 0, run = 0;
    for (uint i = start + thread; i < end; i += 256, run++) {
      if (bytes[i] == value) continue;
      atomic_add(&bins[value], run);
      value = bytes[i];
      run = 0;
    }
    atomic_add(&bins[value], run);
    barrier(CLK_LOCAL_MEM_FENCE);

    if (bins[thread] > 0) atomic_add(&counts[thread], bins[thread]);
  }

  __kernel void measure_entropy(__global const uint* counts, uint length, __global float* entropy) {
    float bits = 0.0f;
    for (uint value = 0; value < 256; value++) {
      float share = (float)counts[value] / (float)length;
      if (share > 0.0f) bits -= share * log2(share);
    }
    entropy[0] = bits;
  }`;

/** What the device found in one chunk of a file. */
export interface Chunk {
  length: number;
  /** How often each byte value occurs. */
  counts: Uint32Array;
  /** Bits per byte, from 0 to 8. */
  entropy: number;
}

/** Compiles the kernels, and gives a function that streams a file through them, chunk by chunk. */
export async function compileScan(device: Device) {
  const program = await device.compile(KERNELS);
  const countBytes = program.kernel('count_bytes', ['const u8*', 'u32', 'u32*']);
  const measureEntropy = program.kernel('measure_entropy', ['const u32*', 'u32', 'out f32*']);

  return async function* scan(file: FileHandle, size: number, chunkBytes: number): AsyncGenerator<Chunk> {
    // Node reads on four threads. With more chunks than that in flight, those never wait for the device.
    await using pool = device.createPool({ streams: 8 });
    const idleArrays: Uint8Array[] = [];
    yield* pool.map(oneEachTurn(offsets(size, chunkBytes)), async (offset, stream) => {
      const length = Math.min(chunkBytes, size - offset);
      const array =
        idleArrays.pop() ?? new Uint8Array(new SharedArrayBuffer(Math.min(PIECE_BYTES, chunkBytes)));
      using bytes = await device.allocAsync('u8', length);
      using counts = await device.allocAsync('u32', 256);
      using entropy = await device.allocAsync('f32', 1);

      // A borrowed SharedArrayBuffer is uploaded by other threads, so this one never touches the file's bytes.
      for (const start of offsets(length, PIECE_BYTES)) {
        const piece = array.subarray(0, length - start);
        await readFully(file, piece, offset + start);
        await stream.write(bytes.subarray(start, start + piece.length), piece, { borrow: true });
      }
      idleArrays.push(array);
      stream.launch(countBytes, { grid: Math.ceil(length / TILE_BYTES), block: 256 }, [
        bytes,
        length,
        counts,
      ]);
      stream.launch(measureEntropy, { grid: 1, block: 1 }, [counts, length, entropy]);
      const [found, [bits = 0]] = await Promise.all([stream.read(counts), stream.read(entropy)]);
      return { length, counts: found, entropy: bits };
    });
  };
}

/** Starting all the first jobs in one turn, before V8 has compiled their code, would hold the event loop for 10 ms. */
async function* oneEachTurn<T>(items: Iterable<T>): AsyncGenerator<T> {
  for (const item of items) yield await nextTurn(item);
}

/** Where each chunk starts. */
export function* offsets(size: number, chunkBytes: number): Generator<number> {
  for (let offset = 0; offset < size; offset += chunkBytes) yield offset;
}

/** Fills `into` from the file, starting at `offset`. */
export async function readFully(file: FileHandle, into: Uint8Array, offset: number): Promise<void> {
  for (let filled = 0; filled < into.length; ) {
    const { bytesRead } = await file.read(into, filled, into.length - filled, offset + filled);
    if (bytesRead === 0) throw new Error(`The file ended early, at byte ${offset + filled}`);
    filled += bytesRead;
  }
}
