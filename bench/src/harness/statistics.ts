/** What is kept of a set of samples. */
export interface Summary {
  median: number;
  p99: number;
  mean: number;
  min: number;
  max: number;
  count: number;
}

/** Summarises samples. Percentiles are by nearest rank, so the p99 of fewer than 100 samples is their maximum. */
export function summarise(samples: readonly number[]): Summary {
  const sorted = Float64Array.from(samples).sort();
  const count = sorted.length;
  const at = (index: number) => sorted[index] ?? Number.NaN;
  return {
    median: (at((count - 1) >> 1) + at(count >> 1)) / 2,
    p99: at(Math.ceil(0.99 * count) - 1),
    mean: sorted.reduce((sum, sample) => sum + sample, 0) / count,
    min: at(0),
    max: at(count - 1),
    count,
  };
}

/** The middle sample. */
export function median(samples: readonly number[]): number {
  return summarise(samples).median;
}
