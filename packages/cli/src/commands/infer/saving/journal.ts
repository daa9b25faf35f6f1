import { createHash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, readdir, realpath, rename, rm, rmdir, unlink, writeFile } from 'node:fs/promises';
import { createServer, type Server } from 'node:net';
import { basename, dirname, join } from 'node:path';
import type { HostTensor } from 'gpu-streams/data';
import { attempt } from '../../../files.js';
import { ASPECTS, type Job } from '../job.js';
import type { InferOptions } from '../options.js';
import type { Done } from '../work.js';
import { openPart, type Part, readPart, type Skipped, savePart, trimRows } from './part.js';

/** A part is saved once it is this large, unless the disk is still busy with the last. */
const PART_BYTES = 2 ** 24;
/** A part this large or this old waits for the disk. That bounds both the memory and what a kill loses. */
const MAX_PART_BYTES = 2 ** 26;
const MAX_PART_SECONDS = 2;

/**
 * The unfinished work for one result, in the folder `OUT.partial`. Each run appends to its own `JOB.RUN.RANK.OUTPUT.rows`, and
 * rows count once a `JOB.ID.part` tells of them. That, `JOB.RANK.ended` and `JOB.publishing` appear whole or not at all.
 * Each file has one writer, so ranks need only a shared file system.
 *
 * Batch `b` always has the same samples, and belongs to rank `b % world`. So the results depend neither on the number
 * of ranks nor on where a run was stopped.
 */
export class Journal implements AsyncDisposable {
  readonly folder: string;
  /** The samples of this rank's batches that earlier runs have done, and those that are left. */
  samplesResumed = 0;
  samplesToDo = 0;
  readonly #rank: number;
  readonly #world: number;
  readonly #lock: Server;
  readonly #run = randomUUID();
  #job!: Job;
  /** Those of the job, and any that it had in an earlier format. */
  #ids: string[] = [];
  #truncated = 0;
  /** This run's batches, of which the first `#saved` are in parts, and the first `#done` have been run. */
  readonly #toDo: number[] = [];
  #saved = 0;
  #savedRows = 0;
  #done = 0;
  #unsaved: HostTensor[][] = [];
  #unsavedBytes = 0;
  #skipped: Skipped[] = [];
  #savedAt = process.uptime();
  #saving: Promise<void> = Promise.resolve();
  #isSaving = false;

  private constructor(folder: string, rank: number, world: number, lock: Server) {
    this.folder = folder;
    this.#rank = rank;
    this.#world = world;
    this.#lock = lock;
  }

  /** Refuses a second run on this host. The lock is a socket's name, which the system frees however a process ends. */
  static async lock(out: string, rank: number, world: number): Promise<Journal> {
    const folder = `${out}.partial`;
    await makeFolder(folder);
    const name = createHash('sha256').update(`${await realpath(dirname(out))}/${basename(out)}`);
    const lock = createServer((socket) => socket.destroy()).listen(`\0${name.digest('hex')}-${rank}`);
    lock.unref(); // An error below must end the process.
    await once(lock, 'listening').catch((cause) => {
      throw cause.code === 'EADDRINUSE' ? new Error(`Another run is writing ${out}`) : cause;
    });
    const journal = new Journal(folder, rank, world, lock);
    await journal.#removeSpent();
    // What this rank ended in an earlier run must not let the others finish this one without it.
    await journal.#remove((file) => file.endsWith(journal.#ended(rank)));
    return journal;
  }

  /** Takes the job. `earlierIds` is asked only if the folder has work of some other id. */
  async adopt(job: Job, earlierIds: () => Promise<string[]>): Promise<void> {
    this.#job = job;
    this.#ids = [job.id];
    if ((await this.#list()).some((file) => this.#isOfOtherJob(file)))
      this.#ids.push(...(await earlierIds()));
  }

  /** Whether an earlier run of this job was stopped while it moved the finished files into place. */
  async wasPublishing(): Promise<boolean> {
    return (await this.#list()).some((file) => file.endsWith('.publishing') && !this.#isOfOtherJob(file));
  }

  /** Works out what this rank has left to do. */
  async resume({ force, skipErrors }: InferOptions): Promise<void> {
    const job = this.#job;
    if (force) await this.#remove((file) => this.#isOfOtherJob(file));
    const done = new Set<number>();
    const kept: Part[] = [];
    for (const part of await this.parts(force)) {
      const fault = (await this.changeSince(part)) ?? (!skipErrors && part.skipped[0]?.error);
      if (!fault) kept.push(part);
      else if (force) await rm(part.path, { force: true });
      else throw new Error(`${fault}. --force runs it again`);
    }
    for (const { batches } of kept) for (const batch of batches) done.add(batch);
    // Other ranks may be writing their files now.
    const isOurs = (file: string) =>
      Number(/\.(\d+)\.\d+\.rows$/.exec(file)?.[1] ?? 0) % this.#world === this.#rank;
    for (const file of (await this.#list()).filter((name) => name.endsWith('.rows') && isOurs(name)))
      await trimRows(join(this.folder, file), kept);
    for (let batch = this.#rank; batch * job.batchSize < job.length; batch += this.#world) {
      const samples = Math.min(job.batchSize, job.length - batch * job.batchSize);
      this[done.has(batch) ? 'samplesResumed' : 'samplesToDo'] += samples;
      if (!done.has(batch)) this.#toDo.push(batch);
    }
  }

  /** Says so if a picture of a part is no longer the one that was run. */
  async changeSince({ batches, startedAt, stamp }: Part): Promise<string | undefined> {
    const now = await this.#job.inspect(
      batches.flatMap((batch) => this.#indicesOf(batch)),
      startedAt,
    );
    const changed = now.changed ?? (stamp !== undefined && stamp !== now.stamp ? 'A picture' : undefined);
    return changed && `${changed} has changed since it was run`;
  }

  /** The parts of every rank. Throws if another job has some, or if one is damaged and may not be removed. */
  async parts(force = false): Promise<Part[]> {
    const parts: Part[] = [];
    const ours = this.#job.id.split('-');
    for (const file of (await this.#list()).filter((name) => name.endsWith('.part'))) {
      const changed = ASPECTS.filter((_, i) => file.split(/[-.]/)[i] !== ours[i]).join(' and ');
      if (this.#isOfOtherJob(file))
        throw new Error(`${this.folder} holds unfinished work with another ${changed}. --force discards it`);
      const path = join(this.folder, file);
      try {
        parts.push(await openPart(path));
      } catch (cause) {
        if (force) await rm(path, { force: true });
        // One that is gone was removed by another rank meanwhile.
        if (existsSync(path))
          throw new Error(`${(cause as Error).message}. --force runs that part again`, { cause });
      }
    }
    return parts;
  }

  /** A part's outputs, in the order in which they were added, and the index of each of their rows. */
  async read(part: Part): Promise<{ indices: number[]; outputs: HostTensor[] }> {
    const missing = new Set(part.skipped.map(({ index }) => index));
    const indices = part.batches.flatMap((batch) => this.#indicesOf(batch));
    return { indices: indices.filter((index) => !missing.has(index)), outputs: await readPart(part) };
  }

  /** The indices of each batch of this run. */
  *batchesToDo(): Generator<number[]> {
    for (const batch of this.#toDo) yield this.#indicesOf(batch);
  }

  /** Notes a broken sample. The loader reports it before its batch. */
  readonly skip = (error: unknown, index: number): void => {
    this.#skipped.push({ index, error: (error as Error).message });
  };

  /** Takes the outputs of this run's next batch. It waits only if the disk is far behind. */
  async add({ position, outputs, truncated }: Done): Promise<void> {
    this.#truncated += truncated;
    this.#done = position + 1;
    this.#unsaved.push(outputs);
    for (const { data } of outputs) this.#unsavedBytes += data.byteLength;
    const isFull = this.#unsavedBytes >= (this.#isSaving ? MAX_PART_BYTES : PART_BYTES);
    if (isFull || process.uptime() - this.#savedAt >= MAX_PART_SECONDS) await this.#startSaving();
  }

  /** Saves the rest, and notes that this rank has ended. Gives true in exactly one rank, once all have ended. */
  async end(): Promise<boolean> {
    this.#done = this.#toDo.length;
    await this.#startSaving();
    await this.#saving;
    const marks = Array.from({ length: this.#world }, (_, rank) => this.#job.id + this.#ended(rank));
    await this.mark(this.#ended(this.#rank));
    const files = new Set(await this.#list());
    if (!marks.every((mark) => files.has(mark))) return false;
    // Of ranks that end together, only one can remove this file.
    const isLast = await unlink(join(this.folder, marks[0] as string)).then(
      () => true,
      (error) => (error.code === 'ENOENT' ? false : Promise.reject(error)),
    );
    if (isLast) await this.#remove((file) => file.endsWith('.ended'));
    return isLast;
  }

  /** Makes an empty file for this job. */
  async mark(suffix: string): Promise<void> {
    await makeFolder(this.folder);
    await attempt('write to', this.folder, () => writeFile(join(this.folder, this.#job.id + suffix), ''));
  }

  /** Removes all of the work. The folder is renamed first, so that a kill leaves none of it to be resumed. */
  async discard(): Promise<void> {
    await attempt('remove', this.folder, () => rename(this.folder, this.#spent));
    await this.#removeSpent();
  }

  /** After an error or a signal, keeps the batches that have been run. Leaves no empty folder behind. */
  async [Symbol.asyncDispose](): Promise<void> {
    // The error that ended the run matters more than one of these.
    await this.#startSaving().catch(() => {});
    await this.#saving.catch(() => {});
    await rmdir(this.folder).catch(() => {});
    this.#lock.close();
  }

  async #startSaving(): Promise<void> {
    await this.#saving;
    if (this.#saved === this.#done) return;
    const batches = this.#toDo.slice(this.#saved, this.#done);
    const end = ((batches.at(-1) as number) + 1) * this.#job.batchSize;
    const skipped = this.#skipped.filter(({ index }) => index < end);
    const rows = this.#unsaved.reduce((count, [first]) => count + (first?.shape[0] ?? 0), 0);
    const arrays = (this.#unsaved[0] ?? []).map(({ dtype, shape }, i) => ({
      dtype,
      shape: shape.with(0, rows),
      file: `${this.#job.id}.${this.#run}.${this.#rank}.${i}.rows`,
    }));
    const path = join(this.folder, `${this.#job.id}.${randomUUID()}.part`);
    const part = {
      path,
      startedAt: performance.timeOrigin,
      arrays,
      firstRow: this.#savedRows,
      batches,
      skipped,
      truncated: this.#truncated,
    };
    const outputs = this.#unsaved;
    this.#isSaving = true;
    this.#saving = makeFolder(this.folder)
      .then(() =>
        this.#job.inspect(
          batches.flatMap((batch) => this.#indicesOf(batch)),
          Infinity,
        ),
      )
      .then(({ stamp }) => savePart({ ...part, stamp }, outputs))
      .finally(() => {
        this.#isSaving = false;
      });
    this.#saving.catch(() => {}); // The next save reports it.

    this.#skipped = this.#skipped.filter(({ index }) => index >= end);
    this.#saved = this.#done;
    this.#savedRows += rows;
    this.#unsaved = [];
    this.#unsavedBytes = this.#truncated = 0;
    this.#savedAt = process.uptime();
  }

  #isOfOtherJob(file: string): boolean {
    return /^\w+-\w+-\w+\./.test(file) && !this.#ids.some((id) => file.startsWith(id));
  }

  get #spent(): string {
    return `${this.folder}.spent`;
  }

  #removeSpent(): Promise<void> {
    return attempt('remove', this.#spent, () => rm(this.#spent, { recursive: true, force: true }));
  }

  #indicesOf(batch: number): number[] {
    const { batchSize, length } = this.#job;
    const first = batch * batchSize;
    return Array.from({ length: Math.min(batchSize, length - first) }, (_, i) => first + i);
  }

  #ended(rank: number): string {
    return `.${rank}-of-${this.#world}.ended`;
  }

  /** The folder is gone once another rank has finished. */
  #list(): Promise<string[]> {
    return readdir(this.folder).catch((error) => (error.code === 'ENOENT' ? [] : Promise.reject(error)));
  }

  async #remove(isUnwanted: (file: string) => boolean): Promise<void> {
    for (const file of (await this.#list()).filter(isUnwanted))
      await rm(join(this.folder, file), { force: true });
  }
}

/** Each write makes sure of the folder, since a rank that fails removes it while it is empty. */
async function makeFolder(folder: string): Promise<void> {
  await attempt('write to', folder, () =>
    mkdir(folder).catch((error) => error.code === 'EEXIST' || Promise.reject(error)),
  );
}
