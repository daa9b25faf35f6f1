import { type Row, rowsOf } from './export-rows.js';
import { BAR_HEIGHT, drawBars, drawDensity, KINDS, type TimeScale } from './export-svg-row.js';
import { formatCount, formatTime, px, xmlText } from './export-svg-text.js';
import type { TraceData, TraceSpan } from './span.js';

const WIDTH = 960;
const MARGIN = 24;
const PLOT_TOP = 76;
const ROW_PITCH = BAR_HEIGHT + 10;
const MAX_NAME = 22;

// These two bound the size of the file, whatever the size of the trace.
const MAX_ROWS = 24;
const MAX_BARS = 2400;

// The picture has its own background, so it is legible even where the page and the colour scheme disagree.
const STYLE = `
.timeline{font:12px -apple-system,'Segoe UI',Helvetica,Arial,sans-serif;fill:#59636e}
.timeline .card{fill:#fff;stroke:#d1d9e0}.timeline .track{fill:#f3f5f7}.timeline .grid{stroke:#dfe4e9}
.timeline .heading{font-size:16px;font-weight:600}.timeline .strong{fill:#1f2328}
.timeline .name{font-size:11px;fill:#fff;text-anchor:middle;pointer-events:none}
@media (prefers-color-scheme:dark){.timeline{fill:#9198a1}.timeline .strong{fill:#f0f6fc}
.timeline .card{fill:#0d1117;stroke:#3d444d}.timeline .track{fill:#171d25}.timeline .grid{stroke:#2a313a}}`;

/** Draws a trace as a self-contained SVG timeline, with a row for each stream. */
export function toSvg({ device, spans }: TraceData): string {
  const allRows = rowsOf(spans);
  const rows = busiest(allRows, MAX_ROWS);
  const { start, length } = extentOf(spans);
  const longestName = Math.max(0, ...rows.map((row) => Math.min(row.name.length, MAX_NAME)));
  const left = MARGIN + 7 * longestName + 12;
  const width = WIDTH - MARGIN - left;
  const scale = { start, width, pixelsPerMs: width / (length || 1) };
  const plotHeight = rows.length * ROW_PITCH;
  const height = spans.length > 0 ? PLOT_TOP + plotHeight + 68 : PLOT_TOP;
  const summary = summarise(spans, allRows.length, length);

  return [
    `<svg xmlns="http://www.w3.org/2000/svg" class="timeline" role="img" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}">`,
    `<title>Timeline of ${xmlText(device, 90)}: ${summary}</title>`,
    `<style>${STYLE}</style>`,
    `<rect class="card" x=".5" y=".5" width="${WIDTH - 1}" height="${height - 1}" rx="8"/>`,
    `<text class="heading strong" x="${MARGIN}" y="34">${xmlText(device, 90)}</text>`,
    `<text x="${MARGIN}" y="54">${summary}</text>`,
    `<g transform="translate(${left} ${PLOT_TOP})">`,
    ...drawAxis(scale, length, plotHeight),
    ...rows.flatMap((row, index) => drawRow(row, index, scale, MAX_BARS / rows.length)),
    '</g>',
    ...drawLegend(spans, height - MARGIN),
    '</svg>\n',
  ].join('\n');
}

function busyTime(spans: readonly TraceSpan[]): number {
  return spans.reduce((sum, span) => sum + span.duration, 0);
}

function busiest(rows: readonly Row[], most: number): Row[] {
  return rows
    .map((row) => ({ row, busy: busyTime(row.spans) }))
    .sort((a, b) => b.busy - a.busy)
    .slice(0, most)
    .map(({ row }) => row)
    .sort((a, b) => a.id - b.id);
}

function extentOf(spans: readonly TraceSpan[]): { start: number; length: number } {
  const start = spans.reduce((least, span) => Math.min(least, span.start), spans[0]?.start ?? 0);
  const end = spans.reduce((most, span) => Math.max(most, span.start + span.duration), start);
  return { start, length: end - start };
}

function summarise(spans: readonly TraceSpan[], streams: number, length: number): string {
  if (spans.length === 0) return 'No commands were recorded';
  const parts = [
    `${formatCount(spans.length, 'command')} on ${formatCount(streams, 'stream')} in ${formatTime(length)}`,
  ];
  if (length > 0) parts.push(`${(busyTime(spans) / length).toFixed(1)} streams busy on average`);
  if (streams > MAX_ROWS) parts.push(`the ${MAX_ROWS} busiest are shown`);
  return parts.join(' · ');
}

/** Ticks fall on multiples of 1, 2 or 5 times a power of ten, from the start of the first span. */
function drawAxis(scale: TimeScale, length: number, plotHeight: number): string[] {
  if (length <= 0) return [];
  const power = 10 ** Math.floor(Math.log10(length / 10));
  const step = power * ([1, 2, 5].find((factor) => length / (power * factor) <= 10) ?? 10);
  return Array.from({ length: Math.floor(length / step) + 1 }, (_, tick) => {
    const x = px(tick * step * scale.pixelsPerMs);
    return (
      `<path class="grid" d="M${x} -5v${plotHeight + 5}"/>` +
      `<text x="${x}" y="${plotHeight + 15}" text-anchor="middle">${formatTime(tick * step, length)}</text>`
    );
  });
}

function drawRow({ name, spans }: Row, index: number, scale: TimeScale, maxBars: number): string[] {
  return [
    `<g transform="translate(0 ${index * ROW_PITCH})">`,
    `<text class="strong" x="-12" y="16" text-anchor="end">${xmlText(name, MAX_NAME)}</text>`,
    `<rect class="track" width="${scale.width}" height="${BAR_HEIGHT}" rx="3"/>`,
    ...(spans.length <= maxBars ? drawBars(spans, scale) : drawDensity(spans, scale)),
    '</g>',
  ];
}

/** Names each kind of work that occurs, with the time that it took in all. */
function drawLegend(spans: readonly TraceSpan[], y: number): string[] {
  const entries: string[] = [];
  let x = MARGIN;
  for (const [kind, { label, colour }] of Object.entries(KINDS)) {
    const ofKind = spans.filter((span) => span.kind === kind);
    if (ofKind.length === 0) continue;
    const total = formatTime(busyTime(ofKind));
    entries.push(
      `<rect x="${x}" y="${y - 10}" width="12" height="12" rx="3" fill="${colour}"/>` +
        `<text x="${x + 18}" y="${y}"><tspan class="strong">${label}</tspan><tspan dx="5">${total}</tspan></text>`,
    );
    x += 38 + 7 * (label.length + total.length);
  }
  return entries;
}
