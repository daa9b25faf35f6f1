import { setMaxListeners } from 'node:events';
import { clearInterval, inParallel, onAbort, setInterval } from '#support';
import { namingFile } from '../../formats/data-file.js';
import type { Progress, ProgressOptions } from '../../storage/cache/progress.js';
import { sum } from '../../storage/fields.js';
import type { Part } from './described-file.js';
import type { Task } from './task.js';
import { runTask } from './threads.js';

const REPORT_MS = 100;

/** What the work on one file may use. */
export interface FileWork extends ProgressOptions {
  /** Runs a task on the file in a worker thread. */
  run(task: Pick<Task, 'folder' | 'conversion' | 'dialect'>): Promise<void>;
}

/** Calls `work` for several files at a time, and reports the progress of their tasks. The first error stops all. */
export async function forEachFile<File extends Part, Result>(
  files: readonly File[],
  { stage, threads, ...user }: ProgressOptions & { stage: Progress['stage']; threads: number },
  work: (file: File, work: FileWork) => Promise<Result>,
): Promise<Result[]> {
  const sizes = files.map(({ bytes }) => bytes);
  user.signal?.throwIfAborted();
  const stop = new AbortController();
  const { signal } = stop;
  setMaxListeners(0, signal);
  const forget = user.signal && onAbort(user.signal, () => stop.abort(user.signal?.reason));

  const positions = new Float64Array(new SharedArrayBuffer(8 * files.length));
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
  async function visit([index, file]: [number, File]): Promise<void> {
    const { path, piece, isGuessing } = file;
    signal.throwIfAborted();
    const progress = positions.subarray(index, index + 1);
    const run: FileWork['run'] = (task) => {
      started++;
      running++;
      return namingFile(path, 'openTable', () =>
        runTask({ ...task, path, piece, isGuessing, progress }, signal),
      ).finally(() => running--);
    };
    results[index] = await work(file, { signal, onProgress, run });
    progress.fill(Infinity);
  }
  const fail = (error: unknown) => {
    stop.abort(error);
    throw error;
  };
  await inParallel(files.entries(), threads, (entry) => visit(entry).catch(fail)).catch(() => {});
  clearInterval(timer);
  if (started > 0) report(own());
  forget?.();
  signal.throwIfAborted();
  return results;
}
