import { ok } from 'node:assert';
import { randomFillSync } from 'node:crypto';
import { mkdtemp, open, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { MIB } from '../support/data.js';

const CHUNK_BYTES = 16 * MIB;

/** A temporary file of random bytes, which having just been written is in the page cache. */
export async function createRandomFile(bytes: number) {
  const folder = await mkdtemp(join(tmpdir(), 'gpu-streams-bench-'));
  const path = join(folder, 'rows.bin');
  const file = await open(path, 'w+');
  const chunk = Buffer.alloc(CHUNK_BYTES);
  for (let written = 0; written < bytes; written += CHUNK_BYTES) await file.writeFile(randomFillSync(chunk));
  await file.sync(); // Or the kernel would write it back in the middle of somebody's round.

  return {
    path,

    /** Throws unless `rows` holds the file's rows at these indices, counted from byte `offset`. */
    async check(rows: Uint8Array, indices: readonly number[], offset = 0): Promise<void> {
      const expected = Buffer.alloc(rows.length);
      const rowBytes = rows.length / indices.length;
      for (const [i, index] of indices.entries())
        await file.read(expected, i * rowBytes, rowBytes, offset + index * rowBytes);
      ok(expected.equals(rows), 'wrong rows arrived');
    },

    async [Symbol.asyncDispose](): Promise<void> {
      await file.close();
      await rm(folder, { recursive: true });
    },
  };
}

export type RandomFile = Awaited<ReturnType<typeof createRandomFile>>;
