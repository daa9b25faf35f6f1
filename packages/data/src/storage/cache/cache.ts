import { createHash } from 'node:crypto';
import { mkdtemp, realpath, rename, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { abortable, GpuError, messageOf, show, sleep } from '#support';
import type { Storage } from '../storage.js';
import { OwnClaim, touch } from './claim.js';
import { Election } from './election.js';
import { checkWhole, seal } from './entry.js';
import { sweep, tidy } from './eviction.js';
import { CacheError, diskFailureIn, maxCacheBytes, privateFolder } from './folder.js';
import type { ProgressOptions } from './progress.js';
import { stampOf, timeToSettle } from './stamp.js';

export interface CacheRequest<T> extends ProgressOptions {
  /** The public call, for errors. */
  operation: string;
  /** JSON with the kind of entry, the version of its format, and every option that affects it. */
  key: unknown;
  /** The files that the entry is made from. A change to one of them makes it another entry. */
  files: readonly (string | Buffer)[];
  /** The entry is not evicted until this is closed. */
  storage: Storage;
  /** Writes plain files into an empty folder. It must honour the signal, and settle only once it has stopped writing. */
  build(folder: string): Promise<void>;
  /** Opens all that is needed of the entry. If it throws for an entry that was not just built, that is built again. */
  open(folder: string, isNew: boolean): Promise<T>;
}

const STAMPS_AT_ONCE = 16;

interface FileStamp {
  path: string;
  stamp: string;
  settleMs: number;
}

/** Opens the entry for a request, which this process builds first unless another has done so or is doing so. */
export async function openCached<T>(request: CacheRequest<T>): Promise<T> {
  const { operation, signal } = request;
  const inCache = <Result>(work: Promise<Result>) =>
    work.catch((cause) => Promise.reject(new CacheError(operation, cause)));
  signal?.throwIfAborted();
  const maxBytes = maxCacheBytes();
  const stamps = await stampFiles(request);
  const hash = createHash('sha256').update(JSON.stringify(request.key));
  for (const { stamp } of stamps) hash.update(`\0${stamp}`);
  const root = await inCache(privateFolder());
  const slot = join(root, hash.digest('hex').slice(0, 32));
  const rejected = new Set<string>();

  await using election = new Election(slot);
  for (;;) {
    signal?.throwIfAborted();
    const { entry, draft } = await inCache(election.look(rejected));
    if (entry) {
      try {
        return await read(request, slot, entry);
      } catch (error) {
        // A process that is short of descriptors or memory has learnt nothing about the entry.
        if (/\b(EMFILE|ENFILE|ENOMEM): /.test(messageOf(error))) throw error;
        rejected.add(entry);
      }
    } else if (draft) {
      await inCache(tidy(slot, rejected));
      await inCache(sweep(root, maxBytes));
      await build(request, draft, stamps);
      const { name, bytes } = await inCache(seal(draft));
      const result = await read(request, slot, name, () => inCache(rename(draft, join(slot, name))));
      await inCache(sweep(root, maxBytes, bytes));
      return result;
    } else await election.pause(request);
  }
}

/** The same without the cache: the entry is built in a temporary folder, which is removed once it is open. */
export async function openUncached<T>(request: CacheRequest<T>): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), 'gpu-streams-')).catch((cause) => {
    throw new CacheError(request.operation, cause);
  });
  try {
    await build(request, folder, await stampFiles(request));
    return await request.open(folder, true);
  } finally {
    await rm(folder, { recursive: true, force: true }).catch(() => {});
  }
}

/** Opens an entry under a reader's claim. A new entry is claimed before `publish` lets an eviction see it. */
async function read<T>(
  request: CacheRequest<T>,
  slot: string,
  name: string,
  publish?: () => Promise<void>,
): Promise<T> {
  const folder = join(slot, name);
  // A full disk has no room for a claim, but its entries can still be read.
  const claim = await OwnClaim.make(slot, name, 'reader', whileOpen(request.storage)).catch(() => {});
  try {
    await (publish ? publish() : checkWhole(folder));
    await touch(folder);
    return await request.open(folder, publish !== undefined);
  } catch (error) {
    await claim?.[Symbol.asyncDispose]();
    throw error;
  }
}

/** The reference is weak, so that a data set which nobody closes can still be collected. */
function whileOpen(storage: Storage): () => boolean {
  const reference = new WeakRef(storage);
  return () => reference.deref()?.isClosed === false;
}

async function build<T>(request: CacheRequest<T>, folder: string, stamps: FileStamp[]): Promise<void> {
  const { operation, signal } = request;
  const settleMs = stamps.reduce((longest, { settleMs }) => Math.max(longest, settleMs), 0);
  if (settleMs > 0) await abortable(sleep(settleMs), signal);
  await request.build(folder).catch((error) => {
    const failure = diskFailureIn(error);
    throw failure ? new CacheError(operation, failure) : error;
  });
  signal?.throwIfAborted();
  const changed = (await stampFiles(request)).find(({ stamp }, i) => stamp !== stamps[i]?.stamp);
  if (changed)
    throw new GpuError('BAD_DATA', `Cannot read ${show(changed.path)}: it changed while it was being read`, {
      operation,
    });
}

async function stampFiles<T>({ files, operation, signal }: CacheRequest<T>): Promise<FileStamp[]> {
  const stamp = async (file: string | Buffer): Promise<FileStamp> => {
    const path = file.toString();
    try {
      const [real, stats] = await Promise.all([realpath(file, 'latin1'), stat(file, { bigint: true })]);
      return { path, stamp: `${real}\0${stampOf(stats)}`, settleMs: timeToSettle(stats) };
    } catch (cause) {
      throw new GpuError('BAD_DATA', `Cannot read ${show(path)}: ${messageOf(cause)}`, { operation, cause });
    }
  };
  const stamps: FileStamp[] = [];
  for (let first = 0; first < files.length; first += STAMPS_AT_ONCE) {
    signal?.throwIfAborted();
    stamps.push(...(await Promise.all(files.slice(first, first + STAMPS_AT_ONCE).map(stamp))));
  }
  return stamps;
}
