import { type Cuts, type Cutter, cutterFor } from './cuts.js';
import { WordTable } from './word-table.js';

/** The ids of several texts, one after another. Those of text `i` end at `ends[i]`. */
export interface Encoded {
  ids: Int32Array;
  ends: Int32Array;
  /** 1 for each text that has more ids than were asked for. */
  cut: Uint8Array;
}

/** The tokens that go around each text's own. */
export interface Frame {
  before: readonly number[];
  after: readonly number[];
}

/** Asks the library for the ids of these pieces of text, with no special tokens. */
export type LookUp = (pieces: string[]) => Promise<readonly (readonly number[])[]>;

/** A piece that the library is being asked for. */
class Unknown {
  ids: readonly number[] = [];
}

/** Tokenises texts piece by piece, and asks the library only for the pieces that it has not met. */
export class WordMemory {
  readonly #cutterOf: (text: string) => Cutter;
  readonly #lookUp: LookUp;
  readonly #known = new WordTable();

  constructor(cuts: Cuts, lookUp: LookUp) {
    this.#cutterOf = cutterFor(cuts);
    this.#lookUp = lookUp;
  }

  /** The first `limit` ids of each text, in its frame. The rest of a long text is not read. */
  async encode(texts: readonly string[], limit: number, frame: Frame): Promise<Encoded> {
    const rows = texts.map((text) => ({ text, at: 0, parts: [] as (number | Unknown)[] }));
    // An unknown piece is taken for one id. It may turn out to have none, and then more of its text is needed.
    for (let open = rows, wanted = limit + 1; open.length > 0; wanted *= 2) {
      const unknown = new Map<string, Unknown>();
      for (const row of open) row.at = this.#read(row.text, row.at, row.parts, wanted, unknown);
      if (unknown.size > 0) await this.#learn(unknown);
      open = open.filter(({ text, at, parts }) => at < text.length && countOf(parts) <= limit);
    }
    return join(
      rows.map(({ parts }) => parts),
      limit,
      frame,
    );
  }

  /** Adds to `parts` until there are `wanted`, and gives how far that took it. */
  #read(
    text: string,
    from: number,
    parts: (number | Unknown)[],
    wanted: number,
    unknown: Map<string, Unknown>,
  ): number {
    const endOf = this.#cutterOf(text);
    let at = from;
    while (at < text.length && parts.length < wanted) {
      const end = endOf(text, at);
      if (!this.#known.copyIds(text, at, end, parts)) {
        const piece = text.slice(at, end);
        const entry = unknown.get(piece) ?? new Unknown();
        unknown.set(piece, entry);
        parts.push(entry);
      }
      at = end;
    }
    return at;
  }

  async #learn(unknown: Map<string, Unknown>): Promise<void> {
    const found = await this.#lookUp([...unknown.keys()]);
    let i = 0;
    for (const [piece, entry] of unknown) {
      entry.ids = found[i++] as readonly number[];
      this.#known.remember(piece, entry.ids);
    }
  }
}

function countOf(parts: readonly (number | Unknown)[]): number {
  let count = 0;
  for (const part of parts) count += typeof part === 'number' ? 1 : part.ids.length;
  return count;
}

function join(
  rows: readonly (readonly (number | Unknown)[])[],
  limit: number,
  { before, after }: Frame,
): Encoded {
  const ends = new Int32Array(rows.length);
  const cut = new Uint8Array(rows.length);
  let total = 0;
  for (const [i, parts] of rows.entries()) {
    const count = countOf(parts);
    cut[i] = Number(count > limit);
    total += before.length + Math.min(count, limit) + after.length;
    ends[i] = total;
  }
  const ids = new Int32Array(total);
  let at = 0;
  for (const [i, parts] of rows.entries()) {
    const end = (ends[i] as number) - after.length;
    for (const id of before) ids[at++] = id;
    for (const part of parts) {
      if (typeof part !== 'number')
        for (let k = 0; k < part.ids.length && at < end; k++) ids[at++] = part.ids[k] as number;
      else if (at < end) ids[at++] = part;
    }
    for (const id of after) ids[at++] = id;
  }
  return { ids, ends, cut };
}

/** The ids of each text, as views. */
export function rowsOf({ ids, ends }: Encoded): Int32Array[] {
  return Array.from(ends, (end, i) => ids.subarray(ends[i - 1] ?? 0, end));
}
