import { randomInt } from 'node:crypto';

/** The most pieces that are remembered, and the longest. */
const MAX_PIECES = 2 ** 17;
const MAX_PIECE_LENGTH = 48;
/** At most half of the slots are in use, so that a search soon meets an empty one. */
const SLOTS = 2 * MAX_PIECES;

/**
 * The ids of pieces of text, in 9 MiB. A full table starts again. Unlike a Map, it needs no new string for a look-up,
 * and holds nothing that the garbage collector must visit.
 */
export class WordTable {
  /** Where a piece's record starts, or 0. */
  readonly #slots = new Int32Array(SLOTS);
  /** A record is a piece's length, its code units, the number of its ids, and those ids. */
  readonly #records = new Int32Array(16 * MAX_PIECES);
  /** It is secret, so that no one can choose texts whose pieces share a slot. */
  readonly #seed = randomInt(2 ** 30);
  #end = 1;
  #size = 0;

  /** Adds the ids of a part of `text` to `target`, and says whether it knows them. */
  copyIds(text: string, start: number, end: number, target: unknown[]): boolean {
    if (end - start > MAX_PIECE_LENGTH) return false;
    const records = this.#records;
    const record = this.#slots[this.#slotOf(text, start, end)] as number;
    if (record === 0) return false;
    let at = record + 1 + end - start;
    for (let left = records[at] as number; left > 0; left--) target.push(records[++at]);
    return true;
  }

  remember(piece: string, ids: readonly number[]): void {
    if (piece.length > MAX_PIECE_LENGTH) return;
    const records = this.#records;
    if (this.#size === MAX_PIECES || this.#end + 2 + piece.length + ids.length > records.length) {
      this.#slots.fill(0);
      [this.#end, this.#size] = [1, 0];
    }
    this.#slots[this.#slotOf(piece, 0, piece.length)] = this.#end;
    this.#size++;
    records[this.#end++] = piece.length;
    for (let at = 0; at < piece.length; at++) records[this.#end++] = piece.charCodeAt(at);
    records[this.#end++] = ids.length;
    for (const id of ids) records[this.#end++] = id;
  }

  /** The slot that holds this piece, or else the empty one where it belongs. */
  #slotOf(text: string, start: number, end: number): number {
    let hash = this.#seed;
    for (let at = start; at < end; at++) {
      hash = Math.imul(hash ^ text.charCodeAt(at), 0x9e3779b1);
      hash ^= hash >>> 15;
    }
    const records = this.#records;
    for (let slot = hash & (SLOTS - 1); ; slot = (slot + 1) & (SLOTS - 1)) {
      let record = this.#slots[slot] as number;
      if (record === 0) return slot;
      if (records[record] !== end - start) continue;
      let at = start;
      while (at < end && records[++record] === text.charCodeAt(at)) at++;
      if (at === end) return slot;
    }
  }
}
