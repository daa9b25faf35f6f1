import type { Entry, Measurement, Results } from '../harness/results.js';
import { figure, groupBy, machine, measurementsOf, targetCells } from './format.js';

/** With fewer samples than this, the p99 is only the largest. */
const SAMPLES_FOR_P99 = 100;

function plain(text: string): string {
  return text.replace(/[\\`*_|<>[\]&]/g, '\\$&').replace(/\s*\n\s*/g, ' ');
}

/** A Markdown table whose first `labels` columns are text, and the others figures. */
export function table(head: string[], rows: string[][], labels = 1): string {
  const line = (cells: string[]) => `| ${cells.map(plain).join(' | ')} |`;
  const rule = head.map((_, column) => (column < labels ? '---' : '---:'));
  return rows.length === 0 ? '' : [head, rule, ...rows].map(line).join('\n');
}

/** One contest: a row for each contestant, and a column for each metric. The first metric also gets its p99. */
function contestTable(title: string, measurements: Measurement[]): string {
  const [[, leading = []] = []] = groupBy(measurements, ({ metric }) => metric);
  const withP99 = leading.every(({ count }) => count >= SAMPLES_FOR_P99);
  const cells = (row: Measurement[], of: (measurement: Measurement) => [median: string, p99: string]) =>
    row.flatMap((measurement, index) => of(measurement).slice(0, withP99 && index === 0 ? 2 : 1));
  const rows = [...groupBy(measurements, ({ contestant }) => contestant)];
  return table(
    [title, ...cells(rows[0]?.[1] ?? [], ({ metric, unit }) => [`${metric}, ${unit}`, 'its p99'])],
    rows.map(([name, row]) => [name, ...cells(row, ({ median, p99 }) => [figure(median), figure(p99)])]),
  );
}

/** The contests of a group: a row for each, and a column for each contestant. Further metrics are in brackets. */
function groupTable(group: string, measurements: Measurement[]): string {
  const cell = ([first = '', ...rest]: string[]) =>
    rest.length > 0 ? `${first} (${rest.join(', ')})` : first;
  const contestants = [...new Set(measurements.map(({ contestant }) => contestant))];
  const units = [...new Set(measurements.map(({ unit }) => unit))];
  const rows = [...groupBy(measurements, ({ title }) => title)].map(([title, row]) => [
    title,
    ...contestants.map((name) =>
      cell(row.filter(({ contestant }) => contestant === name).map(({ median }) => figure(median))),
    ),
  ]);
  return table([`${group}, ${cell(units)}`, ...contestants], rows);
}

/** What was recorded outside contests. */
function recordTable(measurements: Measurement[]): string {
  const withSpread = measurements.some(({ count }) => count > 1);
  const rows = measurements.map(({ title, unit, contestant, median, p99, count }) =>
    withSpread
      ? [`${title} (${unit})`, contestant, ...[median, p99, count].map(figure)]
      : [`${title} (${unit})`, figure(median)],
  );
  return withSpread
    ? table(['Benchmark', 'Contestant', 'Median', 'p99', 'Samples'], rows, 2)
    : table(['Benchmark', 'Measured'], rows);
}

function measurementTables(entries: Entry[]): string[] {
  const keyOf = ({ metric, group, title }: Measurement) => (metric === 'value' ? '' : (group ?? title));
  return [...groupBy(measurementsOf(entries), keyOf)].map(([key, measurements]) => {
    if (key === '') return recordTable(measurements);
    return measurements[0]?.group ? groupTable(key, measurements) : contestTable(key, measurements);
  });
}

function remarkList(entries: Entry[]): string {
  const prefixes = { note: '', peer: '', absent: 'Absent: ', failed: 'Failed: ' };
  return entries
    .flatMap((entry) => ('text' in entry ? [`- ${prefixes[entry.kind]}${plain(entry.text)}`] : []))
    .join('\n');
}

function page(results: Results, blocksOf: (entries: Entry[]) => string[]): string {
  const blocks = [
    `Measured by \`${results.command}\` on ${results.date.slice(0, 10)}: ${plain(machine(results))}.`,
    ...results.suites.flatMap(({ title, entries }) => [`## ${plain(title)}`, ...blocksOf(entries)]),
  ];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}

/** A run as Markdown: its command and hardware, then each suite's medians beside the peers', and its remarks. */
export function toMarkdown(results: Results): string {
  return page(results, (entries) => [...measurementTables(entries), remarkList(entries)]);
}

/** A run's targets and verdicts as Markdown. */
export function targetsToMarkdown(results: Results): string {
  return page(results, (entries) => {
    const rows = entries
      .filter((entry) => entry.kind === 'target')
      .map((target) => [target.title, target.verdict, ...targetCells(target)]);
    return [table(['Benchmark', 'Verdict', 'Measured', 'Target'], rows, 2)];
  });
}
