import { rm, truncate } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { type Field, type HostTensor, openDataset, saveTensors } from 'gpu-streams/data';
import { appendRows, checkRows, offsetOf, readRows } from './rows.js';

/** A sample that was left out. */
export interface Skipped {
  index: number;
  error: string;
}

/** A file which says that the outputs of some batches are on the disk, and where. */
export interface Part {
  path: string;
  /** For each output, the run's file of rows, and the shape of those that start there at `firstRow`. */
  arrays: (Field & { file: string })[];
  firstRow: number;
  /** When the run that made it started. */
  startedAt: number;
  batches: number[];
  skipped: Skipped[];
  /** A digest of its pictures' files, and how many of its rows were cut. Format 1 has neither. */
  stamp?: string;
  truncated?: number;
}

/** Saves the outputs of each batch, and only then the part that tells of them. */
export async function savePart({ path, ...about }: Part, batches: HostTensor[][]): Promise<void> {
  for (const [i, { file }] of about.arrays.entries()) {
    const tensors = batches.map((outputs) => outputs[i] as HostTensor);
    await appendRows(join(dirname(path), file), tensors, about.firstRow === 0);
  }
  const data = Buffer.from(JSON.stringify(about));
  await saveTensors(path, { about: { data, shape: [1, data.length] } });
}

/** Throws if the part or its rows are missing or cut short, as after an incomplete copy of the folder. */
export async function openPart(path: string): Promise<Part> {
  await using contents = await openDataset({ about: { path, tensor: 'about', dtype: 'u8' } });
  const part: Part = { path, ...JSON.parse(new TextDecoder().decode((await contents.get(0)).about)) };
  for (const array of part.arrays) await checkRows(join(dirname(path), array.file), part.firstRow, array);
  return part;
}

/** A part's rows of each output. */
export function readPart({ path, arrays, firstRow }: Part): Promise<HostTensor[]> {
  return Promise.all(arrays.map((array) => readRows(join(dirname(path), array.file), firstRow, array)));
}

/** Gives back the room of rows that no part tells of, as after a kill or on a full disk. */
export async function trimRows(path: string, parts: readonly Part[]): Promise<void> {
  let end = 0;
  for (const { arrays, firstRow } of parts)
    for (const array of arrays.filter(({ file }) => file === basename(path)))
      end = Math.max(end, offsetOf(firstRow + (array.shape[0] as number), array));
  await (end > 0 ? truncate(path, end) : rm(path, { force: true }));
}
