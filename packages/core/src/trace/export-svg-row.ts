import type { SpanKind } from '../engine/operation.js';
import { formatTime, px, xmlText } from './export-svg-text.js';
import type { TraceSpan } from './span.js';

/** Colours that carry white text, and that stand out on both backgrounds. In the order of the legend. */
export const KINDS: Record<SpanKind, { label: string; colour: string }> = {
  write: { label: 'upload', colour: '#2f6fdd' },
  kernel: { label: 'kernel', colour: '#1a8754' },
  read: { label: 'download', colour: '#c9570c' },
  copy: { label: 'copy', colour: '#8250df' },
  fill: { label: 'fill', colour: '#6e7781' },
  graph: { label: 'graph', colour: '#0e7f96' },
  external: { label: 'external', colour: '#c2398a' },
};

export const BAR_HEIGHT = 24;
const COLUMN_WIDTH = 3;
const CHARACTER_WIDTH = 6.4;

/** Maps time onto the width of a row. */
export interface TimeScale {
  start: number;
  pixelsPerMs: number;
  width: number;
}

/** Draws each span as a bar, with its name where that fits. */
export function drawBars(spans: readonly TraceSpan[], scale: TimeScale): string[] {
  return spans.map(({ name, kind, start, duration, bytes }) => {
    const x = (start - scale.start) * scale.pixelsPerMs;
    const width = Math.max(duration * scale.pixelsPerMs - 1, 1); // The gap parts neighbours of one colour.
    const size = bytes === undefined ? '' : `, ${bytes} bytes`;
    const bar =
      `<rect x="${px(x)}" width="${px(width)}" height="${BAR_HEIGHT}" rx="3" fill="${KINDS[kind].colour}">` +
      `<title>${xmlText(name, 40)}: ${formatTime(duration)}${size}</title></rect>`;
    const label = name === kind ? KINDS[kind].label : name;
    const room = Math.floor((width - 4) / CHARACTER_WIDTH);
    if (room < Math.min(label.length, 10)) return bar;
    return `${bar}<text class="name" x="${px(x + width / 2)}" y="16">${xmlText(label, Math.min(room, 40))}</text>`;
  });
}

/** Draws spans too many to tell apart as stacked columns: the share of each moment that each kind of work took. */
export function drawDensity(spans: readonly TraceSpan[], scale: TimeScale): string[] {
  const stacked = new Float64Array(Math.ceil(scale.width / COLUMN_WIDTH));
  return Object.entries(KINDS).flatMap(([kind, { colour }]) => {
    const ofKind = spans.filter((span) => span.kind === kind);
    let path = '';
    for (const [column, share] of sharesOf(ofKind, scale, stacked.length).entries()) {
      const below = stacked[column] ?? 0;
      const height = Math.min(Math.max(px(share * BAR_HEIGHT), 1), BAR_HEIGHT - below);
      if (share === 0 || height <= 0) continue;
      stacked[column] = below + height;
      path += `M${column * COLUMN_WIDTH} ${px(BAR_HEIGHT - below)}h${COLUMN_WIDTH}v${-px(height)}h-${COLUMN_WIDTH}z`;
    }
    return path ? [`<path fill="${colour}" d="${path}"/>`] : [];
  });
}

function sharesOf(spans: readonly TraceSpan[], scale: TimeScale, columns: number): Float64Array {
  const shares = new Float64Array(columns);
  const columnsPerMs = scale.pixelsPerMs / COLUMN_WIDTH;
  for (const { start, duration } of spans) {
    const from = (start - scale.start) * columnsPerMs;
    const to = Math.min(from + duration * columnsPerMs, columns);
    for (let column = Math.floor(from); column < to; column++) {
      shares[column] = (shares[column] ?? 0) + Math.min(to, column + 1) - Math.max(from, column);
    }
  }
  return shares;
}
