// Makes a .npy file of each output's parts.

import { join } from 'node:path';
import { createNpyWriter, type Field, type HostTensor, type NpyWriter } from 'gpu-streams/data';
import { formatShape } from '../../../text.js';
import type { Journal } from './journal.js';
import type { Part, Skipped } from './part.js';
import { linkAsNpy } from './rows.js';

/** Makes a function that throws unless each output's rows are like those that it had at first. */
export function shapeCheck(names: readonly string[]): (outputs: HostTensor[]) => void {
  let first: string[] | undefined;
  return (outputs) => {
    const shapes = outputs.map(({ dtype, shape }) => `${dtype} ${formatShape(shape.slice(1))}`);
    first ??= shapes;
    const at = shapes.findIndex((shape, i) => shape !== first?.[i]);
    if (at >= 0)
      throw new Error(
        `The rows of the model's output ${names[at]} are now ${first[at]} and now ${shapes[at]}, which one array cannot hold. Leave it out with --outputs, and add --force`,
      );
  };
}

export interface Joining {
  journal: Journal;
  parts: readonly Part[];
  /** In order. */
  skipped: readonly Skipped[];
  rows: number;
  signal: AbortSignal;
}

/** Writes the output of each name to its path. */
export async function writeArrays(
  joining: Joining,
  names: readonly string[],
  paths: readonly string[],
): Promise<Field[]> {
  return (await link(joining, paths)) ?? (await copy(joining, names, paths));
}

/** A run that has done all of the work has its rows in order, so they need no copy. */
async function link(
  { journal, parts, rows }: Joining,
  paths: readonly string[],
): Promise<Field[] | undefined> {
  const arrays = parts.flatMap((part) => part.arrays);
  const savedRows = parts.reduce((count, part) => count + (part.arrays[0]?.shape[0] ?? 0), 0);
  if (savedRows !== rows || new Set(arrays.map(({ file }) => file)).size !== paths.length) return undefined;
  const linked: Field[] = [];
  for (const [i, path] of paths.entries()) {
    const { dtype, shape, file } = arrays[i] as Part['arrays'][number];
    linked.push({ dtype, shape: shape.with(0, rows) });
    if (!(await linkAsNpy(join(journal.folder, file), path, linked[i] as Field))) return undefined;
  }
  return linked;
}

async function copy(
  { journal, parts, skipped, rows, signal }: Joining,
  names: readonly string[],
  paths: readonly string[],
): Promise<Field[]> {
  const checkShapes = shapeCheck(names);
  const writers: NpyWriter[] = [];
  let writing: Promise<unknown> = Promise.resolve();
  try {
    for (const part of parts) {
      // One part is read while the one before is written.
      const [{ indices, outputs }] = await Promise.all([journal.read(part), writing]);
      signal.throwIfAborted();
      if (indices.length > 0) checkShapes(outputs);
      const places = indices.map((index) => rowOf(index, skipped));
      for (const [i, { dtype, shape }] of outputs.entries())
        writers[i] ??= await createNpyWriter(paths[i] as string, { dtype, shape: [rows, ...shape.slice(1)] });
      writing = Promise.all(outputs.map(({ data }, i) => writers[i]?.write(places, data)));
    }
    await writing;
    for (const writer of writers) await writer.close();
  } finally {
    for (const writer of writers) await writer.abort();
  }
  return writers.map(({ dtype, shape }) => ({ dtype, shape }));
}

/** A sample's row once the skipped ones, which are in order, are left out. It is -1 for one of those. */
export function rowOf(index: number, skipped: readonly Skipped[]): number {
  let before = 0;
  for (let end = skipped.length; before < end; ) {
    const middle = (before + end) >>> 1;
    if ((skipped[middle] as Skipped).index < index) before = middle + 1;
    else end = middle;
  }
  return skipped[before]?.index === index ? -1 : index - before;
}
