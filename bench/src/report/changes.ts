import type { Measurement, Results } from '../harness/results.js';
import { figure, isRate, measurementsOf, subject } from './format.js';
import { table } from './markdown.js';

/** Smaller changes are common between two runs of the same code. */
const NOTABLE = 1.1;

function byName({ suites }: Results): Map<string, Measurement> {
  const measurements = measurementsOf(suites.flatMap((suite) => suite.entries));
  return new Map(
    measurements.map((entry) => [`${subject(entry)}, ${entry.contestant} (${entry.unit})`, entry]),
  );
}

function verdict(before: Measurement, after: Measurement): string {
  const cost = isRate(after.unit) ? before.median / after.median : after.median / before.median;
  if (before.median <= 0 || after.median <= 0) return '';
  return cost > NOTABLE ? 'worse' : cost < 1 / NOTABLE ? 'better' : '';
}

/** A Markdown table of the medians that two runs both have. The peers' rows show how far the machine drifted. */
export function changesToMarkdown(before: Results, after: Results): string {
  const earlier = byName(before);
  const rows = [...byName(after)].flatMap(([name, now]) => {
    const then = earlier.get(name);
    return then ? [[name, verdict(then, now), figure(then.median), figure(now.median)]] : [];
  });
  return table(['Measurement', 'Change', 'Before', 'After'], rows, 2);
}
