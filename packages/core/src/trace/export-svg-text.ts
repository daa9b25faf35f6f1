const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };
const UNITS = [
  { name: 's', ms: 1000 },
  { name: 'ms', ms: 1 },
] as const;
const MICROSECONDS = { name: 'µs', ms: 0.001 };

/** Makes a user's text safe in XML, and cuts it to `most` characters. */
export function xmlText(text: string, most: number): string {
  const characters = Array.from(text.slice(0, 2 * most + 1));
  const shown = characters.length > most ? `${characters.slice(0, most - 1).join('')}…` : text;
  // XML cannot hold control characters or half a surrogate pair, even escaped.
  return shown.replace(/[\p{Cc}\p{Cs}\uFFFE\uFFFF]/gu, '\uFFFD').replace(/[&<>"]/g, (c) => ENTITIES[c] ?? c);
}

/** A time to three digits, in the unit that suits `scale`. */
export function formatTime(ms: number, scale = ms): string {
  const unit = UNITS.find((candidate) => scale >= candidate.ms) ?? MICROSECONDS;
  return `${Number((ms / unit.ms).toPrecision(3))} ${unit.name}`;
}

export function formatCount(count: number, noun: string): string {
  return `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;
}

/** A coordinate, to a tenth of a pixel. */
export function px(value: number): number {
  return Math.round(value * 10) / 10;
}
