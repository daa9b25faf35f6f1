import { lstat, mkdir, open, rename, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import type { DType } from 'gpu-streams';
import { type AnyFields, type Dataset, type Field, openDataset } from 'gpu-streams/data';
import { attempt, isOneOf } from '../../../files.js';
import type { Job } from '../job.js';
import type { InferOptions } from '../options.js';
import type { Work } from '../work.js';
import { type Joining, writeArrays } from './arrays.js';
import type { Journal } from './journal.js';
import {
  checkKept,
  chunksOf,
  keptMembers,
  labelMembers,
  pathMembers,
  writeList,
  writeRecords,
} from './records.js';

const MAX_NAME_BYTES = 255;

/** The files of a finished result. */
export interface Published {
  /** The arrays. A classifier has none. */
  outputs: { name: string; file: string; dtype: DType; shape: readonly number[] }[];
  /** A classifier's JSON Lines. */
  labels?: string | undefined;
  /** The file that says where the rows came from. */
  sources: string;
  /** For pictures, the file that lists the path of each row. */
  paths?: string | undefined;
  /** With `--keep`, the file of those columns. */
  kept?: string | undefined;
  /** With `--skip-errors`, how many pictures were left out, and the file that lists them. */
  skipped?: { count: number; file: string } | undefined;
  /** How many rows were cut to the model's length. */
  truncated: number;
}

/** As NumPy does, adds the extension to a name that lacks it. */
export function outPath(out: string): string {
  if (/(^|\/)\.{0,2}$/.test(out)) throw new Error('--out must name a file');
  const path = /\.(npy|jsonl)$/.test(out) ? out : `${out}.npy`;
  if (!fits(`${path}.partial.spent`)) throw new Error('The name of --out is too long');
  return path;
}

const fits = (path: string) => Buffer.byteLength(basename(path)) <= MAX_NAME_BYTES;

/** Names a result's files, and makes them from the journal's parts. */
export class Result {
  /** Every file that this result makes or replaces. */
  readonly files: string[];
  readonly #out: string;
  readonly #arrays: string[];
  readonly #lists: Record<'sources' | 'paths' | 'kept' | 'skipped', string>;
  readonly #work: Work;
  readonly #kept: Dataset<AnyFields> | undefined;
  readonly #options: InferOptions;
  #mayReplace: boolean;

  constructor(out: string, work: Work, kept: Dataset<AnyFields> | undefined, options: InferOptions) {
    if (out.endsWith('.jsonl') !== Boolean(work.labels))
      throw new Error(`--out must end in ${work.labels ? '.jsonl for a classifier' : '.npy for this model'}`);
    if (kept) checkKept(kept, work.dataset.length, work.labels ? ['label', 'score', 'labels', 'path'] : []);
    this.#out = resolve(out);
    const stem = this.#out.replace(/\.\w+$/, '');
    const arrayOf = (name: string) => {
      // A letter outside ASCII takes up to twelve characters once it is encoded.
      const file = [encodeURIComponent(name), name.replace(/[\0-\x7f]+/g, encodeURIComponent)]
        .map((each) => `${stem}.${each}.npy`)
        .find(fits);
      if (!file)
        throw new Error(
          `The name of the output ${name} is too long for a file. Save it alone with --outputs`,
        );
      return file;
    };
    this.#arrays = work.labels ? [] : work.outputs.length > 1 ? work.outputs.map(arrayOf) : [this.#out];
    this.#lists = {
      sources: `${stem}.sources.json`,
      paths: `${stem}.paths.json`,
      kept: `${stem}.kept.jsonl`,
      skipped: `${stem}.skipped.json`,
    };
    this.files = [...new Set([this.#out, ...this.#arrays, ...Object.values(this.#lists)])];
    this.#work = work;
    this.#kept = kept;
    this.#options = options;
    this.#mayReplace = Boolean(options.force);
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
  async publish(journal: Journal, job: Job, model: string, signal: AbortSignal): Promise<Published> {
    const parts = await journal.parts();
    const byIndex = new Map(parts.flatMap((part) => part.skipped).map((each) => [each.index, each]));
    const skipped = [...byIndex.values()].sort((a, b) => a.index - b.index);
    if (skipped.length === job.length) {
      await journal.discard();
      throw new Error(`Every picture is broken. ${skipped[0]?.error}`);
    }

    const drafts = join(journal.folder, 'drafts');
    const removeDrafts = () => rm(drafts, { recursive: true, force: true });
    await removeDrafts();
    await using _drafts = { [Symbol.asyncDispose]: removeDrafts };
    await attempt('write to', journal.folder, () => mkdir(drafts));
    const made = new Map<string, string>();
    const draftOf = (file: string) =>
      made.set(file, join(drafts, `${made.size}-${basename(file).slice(0, 40)}`)).get(file) as string;
    const rows = job.length - skipped.length;
    const truncated = parts.reduce((count, part) => count + (part.truncated ?? 0), 0);
    const files = await this.#writeRows({ journal, parts, skipped, rows, signal }, draftOf, drafts);
    const about = {
      model: { name: model, digest: job.modelDigest },
      rows,
      skipped: skipped.length,
      truncated,
      files: this.#work.dataset.files,
    };
    const { sources } = this.#lists;
    await attempt('write', sources, () =>
      writeFile(draftOf(sources), `${JSON.stringify(about, null, 2)}\n`, { flush: true }),
    );

    await job.checkInput();
    for (const part of parts) {
      const change = await journal.changeSince(part);
      if (change) throw new Error(`${change}. --force runs it again`);
    }
    signal.throwIfAborted();
    await this.checkFree([]);
    await journal.mark('.publishing');
    await sync(journal.folder);
    // A kill may leave some files missing, but never old ones beside new ones, nor a result without its lists.
    for (const file of this.files) await attempt('replace', file, () => rm(file, { force: true }));
    for (const file of new Set(
      [...Object.values(this.#lists), ...made.keys()].filter((each) => made.has(each)),
    ))
      await attempt('write', file, () => rename(made.get(file) as string, file));
    await sync(dirname(journal.folder));
    await journal.discard();
    return { ...files, sources, truncated };
  }

  async #writeRows(
    joining: Joining,
    draftOf: (file: string) => string,
    scratch: string,
  ): Promise<Omit<Published, 'sources' | 'truncated'>> {
    const { dataset, hasPaths, labels, outputs: names } = this.#work;
    const { skipped } = joining;
    const chunks = () => chunksOf(dataset.length, skipped);
    const kept = this.#kept ? [keptMembers(this.#kept)] : [];
    const files: Omit<Published, 'sources' | 'truncated'> = { outputs: [] };
    if (labels) {
      const paths = names.map((name) => join(scratch, `${name}.npy`));
      await writeArrays(joining, names, paths);
      await using ranked = await openDataset(
        Object.fromEntries(names.map((name, i) => [name, paths[i] as string])),
      );
      const members = [
        ...kept,
        ...(hasPaths ? [pathMembers(dataset)] : []),
        labelMembers(ranked, labels, skipped),
      ];
      await writeRecords(draftOf(this.#out), chunks(), members);
      files.labels = this.#out;
    } else {
      const arrays = await writeArrays(joining, names, this.#arrays.map(draftOf));
      files.outputs = names.map((name, i) => ({
        name,
        file: this.#arrays[i] as string,
        ...(arrays[i] as Field),
      }));
      if (hasPaths) files.paths = this.#lists.paths;
      if (this.#kept) files.kept = this.#lists.kept;
      if (files.paths) await writeList(draftOf(files.paths), chunks(), (indices) => dataset.paths(indices));
      if (files.kept) await writeRecords(draftOf(files.kept), chunks(), kept);
    }
    if (hasPaths && this.#options.skipErrors) {
      const paths = await dataset.paths(skipped.map(({ index }) => index));
      files.skipped = { count: skipped.length, file: this.#lists.skipped };
      await writeList(draftOf(files.skipped.file), [skipped], (all) =>
        all.map((each, i) => ({ path: paths[i], ...each })),
      );
    }
    return files;
  }
}

/** Waits until a folder's list of files is on the disk, on the file systems that can. */
function sync(folder: string): Promise<void> {
  return attempt('write to', folder, async () => {
    await using handle = await open(folder);
    await handle.sync().catch((error) => error.code === 'EINVAL' || Promise.reject(error));
  });
}
