import { Presets, SingleBar } from 'cli-progress';

/** Tells a progress bar that more of its total is done. */
export type Advance = (amount: number) => void;

/** Runs `work` under a progress bar on standard error, or under none if `quiet`. */
export async function withProgress<T>(
  { label, total, quiet }: { label: string; total: number; quiet: boolean },
  work: (advance: Advance) => Promise<T>,
): Promise<T> {
  if (quiet || total === 0) return work(() => {});
  const bar = new SingleBar(
    {
      format: `${label} {bar} {percentage}%, {eta_formatted} left`,
      clearOnComplete: true,
      linewrap: true,
      noTTYOutput: true,
    },
    Presets.shades_classic,
  );
  bar.start(total, 0);
  try {
    return await work((amount) => bar.increment(amount));
  } finally {
    bar.stop();
  }
}
