// A file of one output's rows, which grows as a run goes on. It starts with zeros in place of a .npy header, so nothing
// opens it as a result, and yet it can become one without being copied.

import { link, open, writeFile } from 'node:fs/promises';
import { dtypes } from 'gpu-streams';
import type { Field, HostTensor } from 'gpu-streams/data';
import { attempt } from '../../../files.js';

/** The size of NumPy's header for all but the longest shapes. */
const HEADER_BYTES = 128;

const countOf = (shape: readonly number[]) => shape.reduce((count, size) => count * size, 1);

export const offsetOf = (row: number, { dtype, shape }: Field): number =>
  HEADER_BYTES + countOf(shape.with(0, row)) * dtypes[dtype].bytes;

/** Adds the rows of some batches, and resolves once they are on the disk. */
export function appendRows(path: string, batches: HostTensor[], isFirst: boolean): Promise<void> {
  const chunks = [new Uint8Array(isFirst ? HEADER_BYTES : 0), ...batches.map(({ data }) => data)];
  return attempt('write', path, () => writeFile(path, chunks, { flag: 'a', flush: true }));
}

/** Throws unless the file is long enough for {@link readRows}. It is opened, since NFS may give `stat` an old size. */
export function checkRows(path: string, firstRow: number, array: Field): Promise<void> {
  return attempt('read', path, async () => {
    await using file = await open(path);
    const end = offsetOf(firstRow + (array.shape[0] as number), array);
    if ((await file.stat()).size < end) throw new Error('it has been cut short');
  });
}

/** The `shape[0]` rows from `firstRow` on. */
export function readRows(path: string, firstRow: number, { dtype, shape }: Field): Promise<HostTensor> {
  return attempt('read', path, async () => {
    const data = new dtypes[dtype].Array(countOf(shape));
    const start = offsetOf(firstRow, { dtype, shape });
    await using file = await open(path);
    for (let done = 0; done < data.byteLength; ) {
      const count = Math.min(data.byteLength - done, 2 ** 30);
      const { bytesRead } = await file.read(new Uint8Array(data.buffer, done, count), 0, count, start + done);
      if (bytesRead === 0) throw new Error('it has been cut short');
      done += bytesRead;
    }
    return { dtype, shape, data };
  });
}

/**
 * Gives a file that has all the rows of `array` its header, and the second name `npyPath`. False if they must be copied
 * instead, as on a file system without hard links.
 */
export async function linkAsNpy(path: string, npyPath: string, { dtype, shape }: Field): Promise<boolean> {
  const { bytes } = dtypes[dtype];
  const description = dtype === 'bf16' ? '<V2' : `${bytes === 1 ? '|' : '<'}${dtype.charAt(0)}${bytes}`;
  const tuple = shape.length === 1 ? `${shape[0]},` : shape.join(', ');
  const dictionary = `{'descr': '${description}', 'fortran_order': False, 'shape': (${tuple}), }`;
  const start = `\x93NUMPY\x01\0${String.fromCharCode(HEADER_BYTES - 10)}\0`;
  const header = `${(start + dictionary).padEnd(HEADER_BYTES - 1)}\n`;
  try {
    await using file = await open(path, 'r+');
    const { size } = await file.stat();
    if (header.length > HEADER_BYTES || size !== offsetOf(shape[0] as number, { dtype, shape })) return false;
    await file.writeFile(header, 'latin1');
    await file.sync();
    await link(path, npyPath);
    return true;
  } catch {
    return false;
  }
}
