const UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];

/** A size such as `512 B` or `93.7 MiB`. */
export function formatBytes(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), UNITS.length - 1);
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${UNITS[power]}`;
}

/** Escapes control characters, so that a file's name cannot break a line or drive the terminal. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, '0')}`);
}

/** A runtime's message may have several lines. */
export function oneLine(message: string): string {
  return printable(message.trim().replace(/\s*\n\s*/g, ' '));
}

/** Lines of labels and values, with the values lined up. */
export function table(rows: readonly (readonly [label: string, value: string])[], indent = ''): string {
  const width = Math.max(...rows.map(([label]) => label.length));
  return rows.map(([label, value]) => `${indent}${label.padEnd(width)}  ${value}`).join('\n');
}

/** A shape such as `[any, 3, 224, 224]`. */
export function formatShape(shape: readonly (number | null)[]): string {
  return `[${shape.map((size) => size ?? 'any').join(', ')}]`;
}
