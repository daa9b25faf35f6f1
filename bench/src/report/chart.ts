import type { Measurement, Results } from '../harness/results.js';
import { figure, groupBy, isRate, machine, measurementsOf, OURS, subject } from './format.js';

/** What the chart shows unless told otherwise. */
export const HEADLINES = [
  /^Empty kernel.*: time$/,
  /^Sustained launches, three buffers.*: time$/,
  /^Repeated 20 ms/,
  /^Writing 256 MiB: rate$/,
  /^Reading 256 MiB: rate$/,
  /KiB rows, batch \d+: rate$/,
];

const WIDTH = 960;
const MARGIN = 24;
const GUTTER = 24;
const PANEL_WIDTH = (WIDTH - 2 * MARGIN - GUTTER) / 2;
const LABEL_WIDTH = 218;
const BAR_WIDTH = PANEL_WIDTH - LABEL_WIDTH - 56;
const HEADING_HEIGHT = 42;
const HEADING_CHARACTERS = 52;
const ROW_HEIGHT = 22;
const COLOURS = { ours: '#0b6bcb', peer: '#b4bcc6', text: '#1f2328', faint: '#59636e' };

function text(x: number, y: number, content: string, attributes = ''): string {
  const escaped = content.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
  return `<text x="${x}" y="${y}" ${attributes}>${escaped}</text>`;
}

/** Drops a name's last clauses until it fits a panel. */
function heading(name: string): string {
  const shorter = name.replace(/, [^,:]*(?=: [^:]*$)/, '');
  return name.length > HEADING_CHARACTERS && shorter !== name ? heading(shorter) : name;
}

/** One benchmark as bars from zero, the best first. */
function panel([name, measurements]: [string, Measurement[]]): string[] {
  const unit = measurements[0]?.unit ?? '';
  const rows = measurements.toSorted((a, b) => (isRate(unit) ? b.median - a.median : a.median - b.median));
  const longest = Math.max(...rows.map((row) => row.median)) || 1;
  return [
    text(0, 14, heading(name), 'font-size="14" font-weight="600"'),
    text(0, 31, `${unit}, ${isRate(unit) ? 'more' : 'less'} is better`, `fill="${COLOURS.faint}"`),
    ...rows.flatMap(({ contestant, median }, index) => {
      const y = HEADING_HEIGHT + index * ROW_HEIGHT;
      const width = Math.max(1, Math.round((BAR_WIDTH * median) / longest));
      const colour = contestant.startsWith(OURS) ? COLOURS.ours : COLOURS.peer;
      return [
        text(LABEL_WIDTH - 8, y + 12, contestant, 'text-anchor="end"'),
        `<rect x="${LABEL_WIDTH}" y="${y}" width="${width}" height="16" rx="2" fill="${colour}"/>`,
        text(LABEL_WIDTH + width + 6, y + 12, figure(median)),
      ];
    }),
  ];
}

/** A self-contained SVG with a panel of medians for each measurement whose name matches, in the order of the patterns. */
export function toChart(results: Results, patterns: readonly RegExp[] = HEADLINES): string {
  const measurements = measurementsOf(results.suites.flatMap((suite) => suite.entries));
  const chosen = patterns.flatMap((pattern) => measurements.filter((entry) => pattern.test(subject(entry))));
  const panels = [...groupBy(new Set(chosen), subject)];
  const parts: string[] = [];
  let y = MARGIN;
  while (panels.length > 0) {
    const pair = panels.splice(0, 2);
    for (const [column, group] of pair.entries()) {
      parts.push(
        `<g transform="translate(${MARGIN + column * (PANEL_WIDTH + GUTTER)} ${y})">`,
        ...panel(group),
        '</g>',
      );
    }
    y += HEADING_HEIGHT + ROW_HEIGHT * Math.max(...pair.map(([, rows]) => rows.length)) + GUTTER;
  }

  const height = y + MARGIN;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" role="img"`,
    `  font-family="system-ui, Helvetica, Arial, sans-serif" font-size="12" fill="${COLOURS.text}">`,
    `<title>${OURS} beside its peers</title>`,
    '<rect width="100%" height="100%" rx="6" fill="#fff"/>',
    ...parts,
    text(MARGIN, y + 4, `Medians. ${machine(results)}`, `font-size="10" fill="${COLOURS.faint}"`),
    '</svg>\n',
  ].join('\n');
}
