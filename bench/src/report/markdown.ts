import type { Entry, Results } from '../harness/results.js';
import { figure, machine, subject, targetCells } from './format.js';

function plain(text: string): string {
  return text.replace(/[\\`*_|<>[\]&]/g, '\\$&').replace(/\s*\n\s*/g, ' ');
}

function table(head: string[], rule: string, rows: string[][]): string {
  const line = (cells: string[]) => `| ${cells.map(plain).join(' | ')} |`;
  return rows.length === 0 ? '' : [line(head), rule, ...rows.map(line)].join('\n');
}

function targetTable(entries: Entry[]): string {
  const rows = entries
    .filter((entry) => entry.kind === 'target')
    .map((target) => [target.title, ...targetCells(target), target.verdict]);
  return table(['Benchmark', 'Measured', 'Target', 'Verdict'], '| --- | ---: | --- | --- |', rows);
}

function measurementTable(entries: Entry[]): string {
  const measurements = entries.filter((entry) => entry.kind === 'measurement');
  const labels = measurements.map((entry) => `${subject(entry)} (${entry.unit})`);
  const rows = measurements.map(({ contestant, median, p99, count }, index) => [
    labels[index] === labels[index - 1] ? '' : (labels[index] ?? ''),
    contestant,
    ...[median, p99, count].map(figure),
  ]);
  return table(
    ['Benchmark', 'Contestant', 'Median', 'p99', 'Samples'],
    '| --- | --- | ---: | ---: | ---: |',
    rows,
  );
}

function remarkList(entries: Entry[]): string {
  const prefixes = { note: '', peer: '', absent: 'Absent: ', failed: 'Failed: ' };
  return entries
    .flatMap((entry) => ('text' in entry ? [`- ${prefixes[entry.kind]}${plain(entry.text)}`] : []))
    .join('\n');
}

/** A run as Markdown: its command and hardware, then each suite's targets, figures and remarks. */
export function toMarkdown(results: Results): string {
  const blocks = [
    `Measured by \`${results.command}\` on ${results.date.slice(0, 10)}: ${plain(machine(results))}.`,
    ...results.suites.flatMap(({ title, entries }) => [
      `## ${plain(title)}`,
      targetTable(entries),
      measurementTable(entries),
      remarkList(entries),
    ]),
  ];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}
