const COLUMNS = 64;
const ROWS = 4;
const EIGHTHS = ' ▁▂▃▄▅▆▇█';

/** The labels at the ends of a plot's axes. */
export interface Axes {
  top: string;
  left: string;
  right: string;
}

/** Averages or repeats values, to give one for each column. */
function resample(values: readonly number[]): number[] {
  return Array.from({ length: COLUMNS }, (_, column) => {
    const start = Math.floor((column * values.length) / COLUMNS);
    const end = Math.max(Math.floor(((column + 1) * values.length) / COLUMNS), start + 1);
    return values.slice(start, end).reduce((sum, value) => sum + value, 0) / (end - start);
  });
}

/** Draws heights from 0 to 1 as a bar chart in block characters. Any height above 0 leaves a mark. */
export function plot(title: string, heights: readonly number[], { top, left, right }: Axes): string {
  const bars = resample(heights).map((height) => Math.ceil(height * ROWS * 8));
  const rows = Array.from({ length: ROWS }, (_, row) => {
    const below = (ROWS - 1 - row) * 8;
    const cells = bars.map((bar) => EIGHTHS[Math.min(Math.max(bar - below, 0), 8)]);
    return `│${cells.join('')}${row === 0 ? ` ${top}` : ''}`.trimEnd();
  });
  return [title, ...rows, `└${'─'.repeat(COLUMNS)}`, ` ${left}${right.padStart(COLUMNS - left.length)}`].join(
    '\n',
  );
}
