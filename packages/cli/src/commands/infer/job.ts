import { createHash } from 'node:crypto';
import { readFile, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { glob } from 'glob';
import type { Input } from './input.js';
import type { InferOptions } from './options.js';

/** What decides the results. Unfinished work is resumed only by the same job. */
export interface Job {
  /** A digest for each of {@link ASPECTS}, joined by hyphens. */
  id: string;
  /** The model's and the input's files. */
  files: string[];
  length: number;
  batchSize: number;
  /** One of these pictures whose file has been written since `time`. The id covers only their names. */
  findChanged?: ((indices: number[], time: number) => Promise<string | undefined>) | undefined;
}

export const ASPECTS = ['model', 'input', 'set of options'];

/** How an ONNX file names a file of weights: the key `location`, and then the tag of its value. */
const ONNX_LOCATION = '\n\x08location\x12';

/** `fingerprint` is the loader's digest of the data set. */
export async function describeJob(
  modelPath: string,
  { dataset, patterns, paths }: Input,
  fingerprint: string,
  {
    batchSize,
    provider,
    feed,
    outputs,
    size,
    resize,
    mean,
    std,
    length,
  }: InferOptions & { batchSize: number },
): Promise<Job> {
  const model = [modelPath, ...(modelPath.endsWith('.pt2') ? [] : await onnxWeights(modelPath))];
  const matches = await Promise.all(patterns.map(filesOf));
  const aspects = [
    await stamp(model),
    [fingerprint, await stamp(matches.flat())],
    [batchSize, provider, feed, outputs, size, resize, mean, std, length],
  ];
  const digest = (value: unknown) => createHash('sha256').update(JSON.stringify(value)).digest('hex');
  return {
    id: aspects.map((aspect) => digest(aspect).slice(0, 12)).join('-'),
    files: [...model, ...matches.flat()],
    length: dataset.length,
    batchSize,
    findChanged: paths && (async (indices, time) => findChanged(await paths(indices), time)),
  };
}

async function findChanged(files: string[], time: number): Promise<string | undefined> {
  const stats = await Promise.all(files.map((file) => stat(file).catch(() => undefined)));
  // A camera's clock may put the first of these times in the future, and chmod moves the second.
  return files[stats.findIndex((each) => each && each.mtimeMs > time && each.ctimeMs > time)];
}

/** The file that a path names, or the files that it matches. A folder is described by the data set's digest. */
async function filesOf(pattern: string): Promise<string[]> {
  const found = await stat(pattern).catch(() => undefined);
  if (found) return found.isFile() ? [pattern] : [];
  return (await glob(pattern, { nodir: true })).sort();
}

function stamp(files: string[]): Promise<number[][]> {
  return Promise.all(files.map((file) => stat(file).then(({ size, mtimeMs }) => [size, mtimeMs])));
}

async function onnxWeights(path: string): Promise<string[]> {
  const bytes = await readFile(path);
  const names = new Set<string>();
  for (let at = bytes.indexOf(ONNX_LOCATION); at >= 0; at = bytes.indexOf(ONNX_LOCATION, at + 1)) {
    const start = at + ONNX_LOCATION.length + 1;
    names.add(bytes.toString('utf8', start, start + bytes.readUInt8(start - 1)));
  }
  return (await Promise.all([...names].map((name) => filesOf(join(dirname(path), name))))).flat();
}
