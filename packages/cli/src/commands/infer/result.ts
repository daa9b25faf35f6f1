import { lstat, mkdir, open, rename, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import type { DType } from 'gpu-streams';
import { createNpyWriter, type HostTensor, type NpyWriter } from 'gpu-streams/data';
import type { Model } from 'gpu-streams/models';
import { attempt, isOneOf } from '../../files.js';
import { formatShape } from '../../text.js';
import type { Input } from './input.js';
import type { Journal } from './journal.js';
import type { InferOptions } from './options.js';
import type { Part, Skipped } from './part.js';
import { linkAsNpy } from './rows.js';

const PATHS_AT_ONCE = 4096;

/** The files of a finished result. */
export interface Published {
  outputs: { name: string; file: string; dtype: DType; shape: readonly number[] }[];
  /** For pictures, the file that lists the path of each row. */
  paths?: string | undefined;
  /** With `--skip-errors`, how many pictures were left out, and the file that lists them. */
  skipped?: { count: number; file: string } | undefined;
}

/** As NumPy does, adds the extension to a name that lacks it. */
export function npyPath(out: string): string {
  if (/(^|\/)\.{0,2}$/.test(out)) throw new Error('--out must name a file');
  return out.endsWith('.npy') ? out : `${out}.npy`;
}

/** Names a result's files, and makes them from the journal's parts. */
export class Result {
  /** The outputs to save. */
  readonly outputs: { name: string; file: string }[];
  /** Every file that this result makes or replaces. */
  readonly files: string[];
  readonly #lists: { paths: string; skipped: string };
  readonly #input: Input;
  readonly #options: InferOptions;
  #mayReplace: boolean;
  #rowShapes: string[] | undefined;

  constructor(out: string, model: Model, input: Input, options: InferOptions) {
    const stem = resolve(out).slice(0, -'.npy'.length);
    const known = model.outputs.map(({ name }) => name);
    const names = [...new Set(options.outputs ?? known)];
    this.outputs = names.map((name) => {
      const output = model.outputs.find((each) => each.name === name);
      if (!output) throw new Error(`The model has no output ${name}, only ${known.join(', ')}`);
      // A batch may by chance be as large as the first axis of a transposed output.
      if (output.shape?.[0] && output.shape.includes(null) && model.batchSizes.max > model.batchSizes.min)
        throw this.notByRow(name, output.shape);
      return { name, file: names.length > 1 ? `${stem}.${encodeURIComponent(name)}.npy` : `${stem}.npy` };
    });
    this.#lists = { paths: `${stem}.paths.json`, skipped: `${stem}.skipped.json` };
    this.files = [`${stem}.npy`, ...this.outputs.map(({ file }) => file), ...Object.values(this.#lists)];
    this.#input = input;
    this.#options = options;
    this.#mayReplace = Boolean(options.force);
  }

  notByRow(name: string, shape: readonly (number | null)[]): Error {
    const fault = `has the shape ${formatShape(shape)}, which is not one row for each sample`;
    return new Error(`The model's output ${name} ${fault}. Leave it out with --outputs`);
  }

  /** Throws unless each output's rows are like those that it had before. */
  checkShapes(outputs: HostTensor[]): void {
    const shapes = outputs.map(({ dtype, shape }) => `${dtype} ${formatShape(shape.slice(1))}`);
    this.#rowShapes ??= shapes;
    for (const [i, shape] of shapes.entries()) {
      if (shape === this.#rowShapes[i]) continue;
      throw new Error(
        `The rows of the model's output ${this.outputs[i]?.name} are now ${this.#rowShapes[i]} and now ${shape}, ` +
          'which one array cannot hold. Pad lists to one --length, or leave it out with --outputs',
      );
    }
  }

  /** Throws if the result would overwrite what it must not. A stopped move of this job's files is no obstacle. */
  async checkFree(inputs: readonly string[], wasPublishing = false): Promise<void> {
    this.#mayReplace ||= wasPublishing;
    for (const file of this.files) {
      const existing = await lstat(file).catch(() => undefined);
      if (!existing) continue;
      if (existing.isDirectory()) throw new Error(`Cannot write ${file}: it is a folder`);
      if (await isOneOf(file, inputs)) throw new Error(`Cannot write ${file}: it is an input`);
      if (!this.#mayReplace) throw new Error(`${file} exists already. --force replaces it`);
    }
  }

  /** Makes every file inside the journal's folder. Only when all are on the disk does an earlier result go. */
  async publish(journal: Journal, signal: AbortSignal): Promise<Published> {
    const parts = await journal.parts();
    const byIndex = new Map(parts.flatMap((part) => part.skipped).map((each) => [each.index, each]));
    const skipped = [...byIndex.values()].sort((a, b) => a.index - b.index);
    if (skipped.length === this.#input.dataset.length) {
      await journal.discard();
      throw new Error(`Every picture is broken. ${skipped[0]?.error}`);
    }

    const drafts = join(journal.folder, 'drafts');
    const draftOf = (file: string) => join(drafts, basename(file));
    await rm(drafts, { recursive: true, force: true });
    await attempt('write to', journal.folder, () => mkdir(drafts));
    const outputs =
      (await this.#linkArrays(journal, parts, skipped, draftOf)) ??
      (await this.#joinArrays(journal, parts, skipped, draftOf, signal));
    const lists = await this.#writeLists(skipped, draftOf);

    signal.throwIfAborted();
    await this.checkFree([]);
    await journal.mark('.publishing');
    await sync(journal.folder);
    // A kill may leave some files missing, but never old ones beside new ones, nor an array without its lists.
    for (const file of this.files) await attempt('replace', file, () => rm(file, { force: true }));
    for (const file of [lists.paths, lists.skipped?.file, ...outputs.map((output) => output.file)])
      if (file) await attempt('write', file, () => rename(draftOf(file), file));
    await sync(dirname(journal.folder));
    await journal.discard();
    return { outputs, ...lists };
  }

  /** A run that has done all of the work has its rows in order, so they need no copy. */
  async #linkArrays(
    journal: Journal,
    parts: Part[],
    skipped: Skipped[],
    draftOf: (file: string) => string,
  ): Promise<Published['outputs'] | undefined> {
    const rows = this.#input.dataset.length - skipped.length;
    const arrays = parts.flatMap((part) => part.arrays);
    const savedRows = parts.reduce((count, part) => count + (part.arrays[0]?.shape[0] ?? 0), 0);
    if (savedRows !== rows || new Set(arrays.map(({ file }) => file)).size !== this.outputs.length)
      return undefined;
    const outputs: Published['outputs'] = [];
    for (const [i, output] of this.outputs.entries()) {
      const { dtype, shape, file } = arrays[i] as Part['arrays'][number];
      const array = { dtype, shape: shape.with(0, rows) };
      if (!(await linkAsNpy(join(journal.folder, file), draftOf(output.file), array))) return undefined;
      outputs.push({ ...output, ...array });
    }
    return outputs;
  }

  async #joinArrays(
    journal: Journal,
    parts: Part[],
    skipped: Skipped[],
    draftOf: (file: string) => string,
    signal: AbortSignal,
  ): Promise<Published['outputs']> {
    const rows = this.#input.dataset.length - skipped.length;
    const writers: NpyWriter[] = [];
    let writing: Promise<unknown> = Promise.resolve();
    try {
      for (const part of parts) {
        // One part is read while the one before is written.
        const [{ indices, outputs }] = await Promise.all([journal.read(part), writing]);
        signal.throwIfAborted();
        if (indices.length > 0) this.checkShapes(outputs);
        const places = indices.map((index) => rowOf(index, skipped));
        for (const [i, { dtype, shape }] of outputs.entries()) {
          const draft = draftOf(this.outputs[i]?.file as string);
          writers[i] ??= await createNpyWriter(draft, { dtype, shape: [rows, ...shape.slice(1)] });
        }
        writing = Promise.all(outputs.map(({ data }, i) => writers[i]?.write(places, data)));
      }
      await writing;
      for (const writer of writers) await writer.close();
    } finally {
      for (const writer of writers) await writer.abort();
    }
    return this.outputs.map((output, i) => {
      const { dtype, shape } = writers[i] as NpyWriter;
      return { ...output, dtype, shape };
    });
  }

  async #writeLists(
    skipped: Skipped[],
    draftOf: (file: string) => string,
  ): Promise<Omit<Published, 'outputs'>> {
    const { paths, dataset } = this.#input;
    if (!paths) return {};
    const kept = async function* () {
      for (let first = 0; first < dataset.length; first += PATHS_AT_ONCE) {
        const indices = Array.from(
          { length: Math.min(PATHS_AT_ONCE, dataset.length - first) },
          (_, i) => first + i,
        );
        yield paths(indices.filter((index) => rowOf(index, skipped) >= 0));
      }
    };
    await writeList(draftOf(this.#lists.paths), kept());
    if (!this.#options.skipErrors) return { paths: this.#lists.paths };

    const names = await paths(skipped.map(({ index }) => index));
    await writeList(draftOf(this.#lists.skipped), [skipped.map((each, i) => ({ path: names[i], ...each }))]);
    return { paths: this.#lists.paths, skipped: { count: skipped.length, file: this.#lists.skipped } };
  }
}

/** A sample's row once the skipped ones, which are in order, are left out. It is -1 for one of those. */
function rowOf(index: number, skipped: readonly Skipped[]): number {
  let before = 0;
  for (let end = skipped.length; before < end; ) {
    const middle = (before + end) >>> 1;
    if ((skipped[middle] as Skipped).index < index) before = middle + 1;
    else end = middle;
  }
  return skipped[before]?.index === index ? -1 : index - before;
}

/** Writes a JSON array with one entry on each line. */
function writeList(path: string, chunks: AsyncIterable<unknown[]> | Iterable<unknown[]>): Promise<void> {
  async function* text() {
    let count = 0;
    yield '[';
    for await (const chunk of chunks)
      yield chunk.map((entry) => `${count++ > 0 ? ',' : ''}\n${JSON.stringify(entry)}`).join('');
    yield '\n]\n';
  }
  return attempt('write', path, () => writeFile(path, text(), { flush: true }));
}

/** Waits until a folder's list of files is on the disk, on the file systems that can. */
function sync(folder: string): Promise<void> {
  return attempt('write to', folder, async () => {
    await using handle = await open(folder);
    await handle.sync().catch((error) => error.code === 'EINVAL' || Promise.reject(error));
  });
}
