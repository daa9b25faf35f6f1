import type { Entry, Measurement, Results, Target } from '../harness/results.js';

/** The library's name as a contestant, and the start of the names of its variants. */
export const OURS = 'gpu-streams';

/** A figure to four significant digits, or whole if it has more. */
export function figure(value: number): string {
  const digits = Math.abs(value) >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 4 };
  return value.toLocaleString('en-US', digits);
}

/** A figure with its unit. */
export function quantity(value: number, unit: string): string {
  return `${figure(value)}${/^[×%]/.test(unit) ? '' : ' '}${unit}`;
}

/** What a target measured, and what it asks for. */
export function targetCells({ value, unit, bound, limit }: Target): [measured: string, wanted: string] {
  return [value === null ? '–' : quantity(value, unit), `${bound} ${quantity(limit, unit)}`];
}

/** What a measurement is of. */
export function subject({ title, metric }: Measurement): string {
  return metric === 'value' ? title : `${title}: ${metric}`;
}

/** Whether a larger figure in this unit is a better one. */
export function isRate(unit: string): boolean {
  return unit.endsWith('/s');
}

/** The measurements among some entries. */
export function measurementsOf(entries: Entry[]): Measurement[] {
  return entries.filter((entry) => entry.kind === 'measurement');
}

/** Items by key, in the order in which the keys first occur. */
export function groupBy<Item>(items: Iterable<Item>, keyOf: (item: Item) => string): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]);
  return groups;
}

/** The hardware and software of a run, in one line. */
export function machine({ device, host }: Results): string {
  return `${device.name} (${device.id}); ${host.cpu}, ${host.cores} cores; ${host.system}; Node.js ${host.node}`;
}
