// Lays the tokens of a batch out in one array, so that one upload serves all of a network's inputs.

import type { Sequence } from '../tokeniser/template.js';

/** What a batch is padded to. `tokens` is given only for a packed one. */
export interface Extent {
  rows: number;
  length: number;
  tokens?: number | undefined;
}

/** A batch's arrays by the names of the inputs, with `pooling_mask` for what follows the network. */
export interface LaidOut {
  data: Int32Array;
  parts: Map<string, { start: number; end: number; shape: number[] }>;
}

export interface Layout {
  names: readonly string[];
  padId: number;
  positionsAfter: number | undefined;
}

/** A model takes an input at a multiple of 256 bytes without a copy. */
const ALIGNMENT = 64;

/** Rounds up to one of `steps` sizes for each doubling, so that shapes repeat and their graphs can be replayed. */
export function bucketOf(size: number, steps: number): number {
  const unit = Math.max(1, 2 ** Math.floor(Math.log2(size)) / steps);
  return Math.ceil(size / unit) * unit;
}

/** A spare row of a packed batch costs one token, and a new shape several runs, so there are few numbers of rows. */
export const packedRows = (count: number): number => bucketOf(count + 1, 1);

/** The rows past the batch's own take up the spare tokens, so there must be enough of them, with at least one token each. */
export function packedExtent(count: number, tokens: number, longest: number): Extent {
  const length = Math.max(16, bucketOf(longest, 1));
  for (let rows = packedRows(count); ; rows *= 2) {
    const least = Math.max(16, tokens + rows - count);
    const padded = bucketOf(least, least > 1024 ? 4 : 1);
    if (padded - tokens <= (rows - count) * length) return { rows, length, tokens: padded };
  }
}

export function layOut(
  sequences: readonly Sequence[],
  extent: Extent,
  { names, padId, positionsAfter }: Layout,
  zeros: (size: number) => Int32Array = (size) => new Int32Array(size),
): LaidOut {
  const { rows, length, tokens } = extent;
  const byToken = tokens === undefined ? [rows, length] : [tokens];
  const shapes: Record<string, number[]> = {
    input_ids: byToken,
    token_type_ids: byToken,
    positions: byToken,
    lengths: [rows],
    starts: [rows + 1],
  };
  const parts: LaidOut['parts'] = new Map();
  let size = 0;
  for (const name of names) {
    const shape = shapes[name] ?? [rows, length];
    const end = size + shape.reduce((product, each) => product * each);
    parts.set(name, { start: size, end, shape });
    size = Math.ceil(end / ALIGNMENT) * ALIGNMENT;
  }
  const data = zeros(size);
  const arrayOf = (name: string) => {
    const part = parts.get(name);
    return part && data.subarray(part.start, part.end);
  };
  const [ids, types, positions, lengths, starts, places, attended, pooled] = [
    ...[
      'input_ids',
      'token_type_ids',
      'positions',
      'lengths',
      'starts',
      'token_places',
      'attention_mask',
      'pooling_mask',
    ],
  ].map(arrayOf);

  ids?.fill(padId);
  let [used, unused] = [0, tokens ?? 0];
  for (let row = 0; row < rows; row++) {
    const sequence = sequences[row];
    const spare = tokens === undefined ? 1 : Math.min(length, tokens - used - (rows - row - 1));
    const count = sequence ? sequence.ids.length : spare;
    const first = row * length;
    const start = tokens === undefined ? first : used;
    if (sequence) {
      ids?.set(sequence.ids, start);
      if (sequence.types) types?.set(sequence.types, start);
      if (positions) numberTokens(positions, start, sequence.ids, positionsAfter);
      pooled?.fill(1, first + (sequence.skipped ?? 0), first + count);
    }
    attended?.fill(1, first, first + count);
    // The places of the packed tokens in a padded batch come first, and then those of the padding.
    if (places) {
      for (let at = 0; at < count; at++) places[used + at] = first + at;
      for (let at = count; at < length; at++) places[unused++] = first + at;
    }
    used += count;
    if (lengths) lengths[row] = count;
    if (starts) starts[row + 1] = used;
  }
  return { data, parts };
}

function numberTokens(
  positions: Int32Array,
  start: number,
  ids: Int32Array,
  after: number | undefined,
): void {
  let next = after === undefined ? 0 : after + 1;
  for (let at = 0; at < ids.length; at++)
    positions[start + at] = ids[at] === after ? (after as number) : next++;
}
