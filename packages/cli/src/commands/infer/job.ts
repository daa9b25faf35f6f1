// What decides a result, so that the rows of one model on one version of the input never meet any others.

import { createHash } from 'node:crypto';
import { createReadStream, statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { type AnyFields, DataLoader, type Dataset } from 'gpu-streams/data';
import { pace } from '#support';
import type { InferOptions } from './options.js';
import type { Work } from './work.js';

export const ASPECTS = ['model', 'input', 'set of options'];

/** The options that change no row. `--batch-size` counts through the size that is used. */
const NEUTRAL = [
  'out',
  'device',
  'batchSize',
  'kind',
  'keep',
  'skipErrors',
  'force',
  'trace',
  'json',
  'revision',
  'file',
];
/** How an ONNX file names a file of weights: the key `location`, and then the tag of its value. */
const ONNX_LOCATION = '\n\x08location\x12';

/** Unfinished work is resumed only by the same job. */
export interface Job {
  /** A digest for each of {@link ASPECTS}, joined by hyphens. */
  id: string;
  /** The model's and the input's files. */
  files: string[];
  modelDigest: string;
  length: number;
  batchSize: number;
  /** Throws if a file of the input has changed since the job was described. */
  checkInput(): Promise<void>;
  /** Looks at the files of these pictures. The id covers only their names, so that a broken one may be mended. */
  inspect(indices: number[], since: number): Promise<Inspection>;
}

export interface Inspection {
  stamp: string;
  /** One of the files that has changed since the given time. */
  changed: string | undefined;
}

export const digestOf = (value: unknown): string =>
  createHash('sha256').update(JSON.stringify(value)).digest('hex');
export const idOf = (aspects: unknown[]): string =>
  aspects.map((aspect) => digestOf(aspect).slice(0, 12)).join('-');

/** A model's files with their weights, and a digest of their content. */
export async function identifyModel(paths: readonly string[]): Promise<{ files: string[]; digest: string }> {
  const files = [...new Set((await Promise.all(paths.filter(isFile).map(withWeights))).flat())];
  return { files, digest: digestOf((await Promise.all(files.map(hashOf))).sort()) };
}

export async function describeJob(work: Work, options: InferOptions): Promise<Job> {
  const { dataset, batchSize } = work;
  const { files: modelFiles, digest: modelDigest } = await work.identity;
  const inputFiles = dataset.files.map(({ path }) => path).filter(isFile);
  const { stamp, changed: changedInput } = await inspect(inputFiles, performance.timeOrigin);
  // They were read before they were stamped.
  const changed = (await inspect(modelFiles, performance.timeOrigin)).changed ?? changedInput;
  if (changed) throw new Error(`${changed} has changed since the command started. Run it again`);

  const settings = Object.entries(options).filter(([key]) => !NEUTRAL.includes(key));
  const hasLoosePictures = work.kind === 'pictures' && inputFiles.length < dataset.files.length;
  return {
    id: idOf([modelDigest, [await fingerprintOf(dataset), stamp], [batchSize, settings.sort()]]),
    files: [...modelFiles, ...inputFiles],
    modelDigest,
    length: dataset.length,
    batchSize,
    async checkInput() {
      const now = await inspect(inputFiles, performance.timeOrigin);
      if (now.stamp !== stamp)
        throw new Error(`${now.changed ?? 'The input'} has changed during the run. --force starts again`);
    },
    inspect: async (indices, since) => inspect(hasLoosePictures ? await dataset.paths(indices) : [], since),
  };
}

/** The loader's digest of a data set: its length, its fields, and some of its rows or all of its pictures' names. */
export async function fingerprintOf(dataset: Dataset<AnyFields>): Promise<string> {
  await using loader = new DataLoader(dataset, { batchSize: 1, shard: 'none' });
  return loader.state().dataset;
}

function statOf(path: string) {
  try {
    return statSync(path, { bigint: true });
  } catch {
    return undefined;
  }
}

const isFile = (path: string) => statOf(path)?.isFile() === true;

/** No program can set a file's ctime, and `mv` and `cp -p` change it. The device's number differs between hosts. */
async function inspect(paths: readonly string[], since: number): Promise<Inspection> {
  const hash = createHash('sha256');
  let changed: string | undefined;
  for (const path of paths) {
    const { ino, size, mtimeNs, ctimeNs, ctimeMs = 0 } = statOf(path) ?? {};
    hash.update(`${[ino, size, mtimeNs, ctimeNs]}\n`);
    // A time in the future is that of another clock, and says nothing.
    if (ctimeMs > since && ctimeMs <= Date.now() + 1) changed ??= path;
    await pace();
  }
  return { stamp: hash.digest('hex'), changed };
}

async function hashOf(path: string): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(path, { highWaterMark: 2 ** 20 })) hash.update(chunk);
  return hash.digest('hex');
}

/** A model's file, and the files of weights that it names if it is ONNX. */
export async function withWeights(path: string): Promise<string[]> {
  if (/\.(pt2|safetensors|json|txt)$|[._]data(_\d+)?$/.test(path)) return [path];
  const bytes = await readFile(path);
  const names = new Set<string>();
  for (let at = bytes.indexOf(ONNX_LOCATION); at >= 0; at = bytes.indexOf(ONNX_LOCATION, at + 1)) {
    const start = at + ONNX_LOCATION.length + 1;
    const size = bytes.readUInt8(start - 1);
    // The length is a varint.
    const [first, length] =
      size < 128 ? [start, size] : [start + 1, size - 128 + 128 * bytes.readUInt8(start)];
    names.add(bytes.toString('utf8', first, first + length));
  }
  return [path, ...[...names].map((name) => join(dirname(path), name)).filter(isFile)];
}
