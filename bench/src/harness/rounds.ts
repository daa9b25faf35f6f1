import { type Entry, messageOf } from './results.js';
import { type Summary, summarise } from './statistics.js';

/** What one round measured: one sample or many of each metric. */
export type Samples<Metric extends string> = Record<Metric, number | readonly number[]>;

/** Runs one round for one contestant, and throws if its result is wrong. Warm-up rounds have negative numbers. */
export type Round<Metric extends string> = (round: number) => Samples<Metric> | Promise<Samples<Metric>>;

/** Several ways to do the same thing. */
export interface Contest<Metric extends string> {
  title: string;
  /** Contests of one group share a table in the report, with a row each. They must have the same metrics. */
  group?: string;
  /** The unit of each metric, such as `{ time: 'µs', CPU: CORE }`. */
  metrics: Record<Metric, string>;
  /** By name. One that is undefined, as a round of an absent peer is, is left out. */
  contestants: Record<string, Round<NoInfer<Metric>> | undefined>;
  /** Measured rounds, of which `--quick` runs at most two. @default 5 */
  rounds?: number;
  /** Rounds that are run first and thrown away. @default 1 */
  warmUps?: number;
}

/** Looks up a contest's outcome. Every figure of a contestant that was absent or failed is NaN. */
export type Comparison<Metric extends string> = (contestant: string, metric: Metric) => Summary;

/**
 * Runs the contestants in turn, round after round, so that drift in clocks or load reaches all alike. Each
 * round starts with the next contestant. One that throws is reported and dropped, and the others go on.
 */
export async function runContest<Metric extends string>(
  { title, group, metrics, contestants, rounds = 5, warmUps = 1 }: Contest<Metric>,
  quick: boolean,
  report: (entry: Entry) => void,
): Promise<Comparison<Metric>> {
  const field = new Map<string, { run: Round<Metric>; taken: Samples<Metric>[] }>();
  for (const [name, run] of Object.entries(contestants)) {
    if (run) field.set(name, { run, taken: [] });
  }

  for (let round = -warmUps; round < (quick ? Math.min(rounds, 2) : rounds); round++) {
    const order = [...field];
    order.push(...order.splice(0, (round + warmUps) % order.length));
    for (const [name, { run, taken }] of order) {
      try {
        const samples = await run(round);
        if (round >= 0) taken.push(samples);
      } catch (error) {
        field.delete(name);
        report({ kind: 'failed', text: `${title}, ${name}: ${messageOf(error)}` });
      }
    }
  }

  const comparison: Comparison<Metric> = (contestant, metric) =>
    summarise(field.get(contestant)?.taken.flatMap((samples): number[] => [samples[metric]].flat()) ?? []);
  for (const metric in metrics) {
    for (const contestant of field.keys()) {
      const unit = metrics[metric];
      report({
        kind: 'measurement',
        title,
        group,
        metric,
        contestant,
        unit,
        ...comparison(contestant, metric),
      });
    }
  }
  return comparison;
}
