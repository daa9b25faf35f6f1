import { Presets, SingleBar } from 'cli-progress';
import type { Progress } from 'gpu-streams/data';
import type { DownloadProgress } from 'gpu-streams/tasks';
import { formatBytes } from './text.js';

const STYLE = { clearOnComplete: true, linewrap: true, noTTYOutput: true };

/** Tells a progress bar that more of its total is done. */
export type Advance = (amount: number) => void;

/** Runs `work` under a progress bar on standard error, or under none if `quiet`. */
export async function withProgress<T>(
  { label, total, quiet }: { label: string; total: number; quiet: boolean },
  work: (advance: Advance) => Promise<T>,
): Promise<T> {
  if (quiet || total === 0) return work(() => {});
  const format = `${label} {bar} {percentage}% after {duration_formatted}`;
  const bar = new SingleBar({ ...STYLE, format }, Presets.shades_classic);
  bar.start(total, 0);
  try {
    return await work((amount) => bar.increment(amount));
  } finally {
    bar.stop();
  }
}

/** Opens something under a line that counts what has been downloaded, indexed or converted, if that takes any work. */
export async function whileOpening<T>(
  quiet: boolean,
  open: (onProgress: (progress: Progress | DownloadProgress) => void) => Promise<T>,
): Promise<T> {
  const bar = new SingleBar({ ...STYLE, format: 'Opening: {stage}, {amount}' });
  try {
    return await open((progress) => {
      const { stage, unit, done } =
        'file' in progress
          ? { done: progress.loaded, stage: `downloading ${progress.file}`, unit: 'bytes' }
          : progress;
      const payload = { stage, amount: unit === 'bytes' ? formatBytes(done) : `file ${done}` };
      if (bar.isActive) bar.update(payload);
      else if (!quiet) bar.start(1, 0, payload);
    });
  } finally {
    bar.stop();
  }
}
