import { setMaxListeners } from 'node:events';
import { stat } from 'node:fs/promises';
import { clearInterval, inParallel, onAbort, setInterval } from '#support';
import { namingFile } from '../../formats/data-file.js';
import type { FilePath } from '../../formats/paths.js';
import type { Progress, ProgressOptions } from '../../storage/cache/progress.js';
import { sum } from '../../storage/fields.js';
import type { Task } from './task.js';
import { runTask } from './threads.js';

const REPORT_MS = 100;

/** What the work on one file may use. */
export interface FileWork extends ProgressOptions {
  path: FilePath;
  /** Runs a task on the file in a worker thread. */
  run(task: Pick<Task, 'folder' | 'plans'>): Promise<void>;
}

/** Calls `work` for several files at a time, and reports the progress of their tasks. The first error stops all. */
export async function forEachFile<Result>(
  paths: readonly FilePath[],
  { stage, threads, ...user }: ProgressOptions & { stage: Progress['stage']; threads: number },
  work: (file: FileWork, index: number) => Promise<Result>,
): Promise<Result[]> {
  const sizes = user.onProgress ? await sizesOf(paths) : [];
  user.signal?.throwIfAborted();
  const stop = new AbortController();
  const { signal } = stop;
  setMaxListeners(0, signal);
  const forget = user.signal && onAbort(user.signal, () => stop.abort(user.signal?.reason));

  const positions = new Float64Array(new SharedArrayBuffer(8 * paths.length));
  let started = 0;
  let running = 0;
  let waiting: Progress | undefined;
  const own = (): Progress => {
    const done = sum(sizes.map((size, i) => Math.min(size, positions[i] as number)));
    return { stage, unit: 'bytes', done, total: sum(sizes) };
  };
  const report = (progress: Progress | undefined) => {
    waiting = undefined;
    try {
      if (progress && !signal.aborted) user.onProgress?.(progress);
    } catch (error) {
      stop.abort(error);
    }
  };
  const onProgress = (progress: Progress) => {
    waiting = progress;
  };
  const timer = setInterval(() => report(running > 0 ? own() : waiting), REPORT_MS);

  const results: Result[] = [];
  async function visit([index, path]: [number, FilePath]): Promise<void> {
    signal.throwIfAborted();
    const progress = positions.subarray(index, index + 1);
    const run: FileWork['run'] = (task) => {
      started++;
      running++;
      return namingFile(path, 'openTable', () => runTask({ ...task, path, progress }, signal)).finally(
        () => running--,
      );
    };
    results[index] = await work({ path, signal, onProgress, run }, index);
    progress.fill(Infinity);
  }
  const fail = (error: unknown) => {
    stop.abort(error);
    throw error;
  };
  await inParallel(paths.entries(), threads, (entry) => visit(entry).catch(fail)).catch(() => {});
  clearInterval(timer);
  if (started > 0) report(own());
  forget?.();
  signal.throwIfAborted();
  return results;
}

/** A file that is missing is refused later. */
async function sizesOf(paths: readonly FilePath[]): Promise<number[]> {
  const sizes: number[] = [];
  for (const path of paths) sizes.push((await stat(path).catch(() => undefined))?.size ?? 0);
  return sizes;
}
