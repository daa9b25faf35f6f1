// Unfinished work of format 1 has the same parts, but names its job by the sizes and times of files.

import { stat } from 'node:fs/promises';
import { glob } from 'glob';
import { openTable } from 'gpu-streams/data';
import { named, namedArray } from './input.js';
import { fingerprintOf, idOf, withWeights } from './job.js';
import type { InferOptions } from './options.js';
import type { Work } from './work.js';

/** The ids that format 1 may have given this job. */
export async function format1Ids(
  model: string,
  args: string[],
  work: Work,
  options: InferOptions,
): Promise<string[]> {
  if (!work.isAsInFormat1) return [];
  const { provider, feed, outputs, size, resize, mean, std, length } = options;
  const patterns = work.kind === 'arrays' ? patternsByField(args, work) : args;
  const files = (await Promise.all(patterns.map(filesOf))).flat();
  const [modelStamps, inputStamps] = [await stampsOf(await withWeights(model)), await stampsOf(files)];

  const fingerprints = [await fingerprintOf(work.dataset)];
  // A table was identified by all of its columns, or by those of --feed, as they are stored.
  const fed = feed?.map((entry) => named(entry)[1].replace(/\.mask$/, ''));
  for (const columns of work.kind === 'table' ? [undefined, fed] : []) {
    await using table = await openTable(args, { columns, nulls: '' }).catch(() => undefined);
    if (table && Object.keys(table.fields).length > 0) fingerprints.push(await fingerprintOf(table));
  }
  // These two needed no stating.
  const scalings = [[mean, std], ...(`${mean ?? 0},${std ?? 1}` === '0,1' ? [[undefined, undefined]] : [])];
  return fingerprints.flatMap((fingerprint) =>
    scalings.map((scaling) =>
      idOf([
        modelStamps,
        [fingerprint, inputStamps],
        [work.batchSize, provider, feed, outputs, size, resize, ...scaling, length],
      ]),
    ),
  );
}

function patternsByField(args: string[], { dataset }: Work): string[] {
  const fields = Object.keys(dataset.fields);
  const isOf = (field: string, [name, path]: [string | undefined, string]) =>
    name
      ? name === field
      : !/\.(npz|safetensors)$/i.test(path)
        ? !args.some((arg) => namedArray(arg)[0] === field)
        : true;
  return fields.flatMap((field) => args.map(namedArray).flatMap((arg) => (isOf(field, arg) ? arg[1] : [])));
}

async function filesOf(pattern: string): Promise<string[]> {
  const found = await stat(pattern).catch(() => undefined);
  if (found) return found.isFile() ? [pattern] : [];
  return (await glob(pattern, { nodir: true })).sort();
}

function stampsOf(files: string[]): Promise<number[][]> {
  return Promise.all(files.map((file) => stat(file).then(({ size, mtimeMs }) => [size, mtimeMs])));
}
