// The one place where stream work is described to the addon. cpp/submission/records.h reads what this writes.

import { native, onConnect } from './addon.js';

/** The values of `gpu::RecordKind`. */
const Kind = {
  launch: 1,
  copy: 2,
  fill: 3,
  map: 4,
  unmap: 5,
  recordEvent: 6,
  waitForEvent: 7,
  waitForTicket: 8,
  launchGraph: 9,
  copy2D: 10,
} as const;

/** A record starts with its kind and its length. */
const HEADER_WORDS = 2;
const INITIAL_WORDS = 4096;

/**
 * Collects the records of one step, as plain 32-bit words in memory that the addon can read. Nothing reaches the
 * driver until the step is handed over, by one of the routes of submission.ts.
 */
export class Encoder {
  /** Replaced when it grows, so read it after reserving a record. */
  words: Int32Array = new Int32Array(0);
  #length = 0;

  constructor() {
    onConnect(() => this.#grow(INITIAL_WORDS));
  }

  /** Ends the step, and returns its length in words. They stay as they are until the next record is written. */
  take(): number {
    const length = this.#length;
    this.#length = 0;
    return length;
  }

  /** Reserves an even number of words for a `gpu::LaunchRecord`, which the caller writes from the index returned. */
  launch(words: number): number {
    return this.#reserve(Kind.launch, words);
  }

  copy(to: number, from: number, bytes: number, hostToHost: boolean): void {
    const at = this.#reserve(Kind.copy, 8);
    this.setLong(at, to);
    this.setLong(at + 2, from);
    this.setLong(at + 4, bytes);
    this.words[at + 6] = Number(hostToHost);
  }

  /** Copies `height` rows of `width` bytes. The pitches are in bytes. */
  copy2D(
    ...rows: [to: number, toPitch: number, from: number, fromPitch: number, width: number, height: number]
  ): void {
    const at = this.#reserve(Kind.copy2D, 2 * rows.length);
    for (const [index, value] of rows.entries()) this.setLong(at + 2 * index, value);
  }

  /** `to` and `bytes` are multiples of the pattern's size, a power of two up to 128. */
  fill(to: number, bytes: number, pattern: Uint8Array): void {
    const at = this.#reserve(Kind.fill, 6 + 2 * Math.ceil(pattern.length / 8));
    const { words } = this;
    this.setLong(at, to);
    this.setLong(at + 2, bytes);
    words[at + 4] = pattern.length;
    for (let i = 0; i < pattern.length; i++) {
      const word = at + 6 + (i >> 2);
      words[word] = (i % 4 === 0 ? 0 : (words[word] as number)) | ((pattern[i] as number) << (8 * (i % 4)));
    }
  }

  map(address: number, bytes: number, writable: boolean): void {
    const at = this.#reserve(Kind.map, 6);
    this.setLong(at, address);
    this.setLong(at + 2, bytes);
    this.words[at + 4] = Number(writable);
  }

  unmap(address: number): void {
    this.setLong(this.#reserve(Kind.unmap, 2), address);
  }

  recordEvent(event: number): void {
    this.setLong(this.#reserve(Kind.recordEvent, 2), event);
  }

  waitForEvent(event: number): void {
    this.setLong(this.#reserve(Kind.waitForEvent, 2), event);
  }

  /** With `sharesFate`, this step is skipped if the driver turns out to refuse the one that it waits for. */
  waitForTicket(stream: number, ticket: number, sharesFate: boolean): void {
    const at = this.#reserve(Kind.waitForTicket, 4);
    this.setLong(at, ticket);
    this.words[at + 2] = stream;
    this.words[at + 3] = Number(sharesFate);
  }

  launchGraph(graph: number): void {
    this.setLong(this.#reserve(Kind.launchGraph, 2), graph);
  }

  /** Writes a whole number of up to 53 bits as two words. */
  setLong(at: number, value: number): void {
    this.words[at] = value;
    this.words[at + 1] = value / 2 ** 32;
  }

  #reserve(kind: number, words: number): number {
    const at = this.#length;
    const end = at + HEADER_WORDS + words;
    if (end > this.words.length) this.#grow(2 * end);
    this.words[at] = kind;
    this.words[at + 1] = HEADER_WORDS + words;
    this.#length = end;
    return at + HEADER_WORDS;
  }

  #grow(words: number): void {
    this.words = new Int32Array(native.growStep(words));
  }
}

/** This thread's encoder. */
export const encoder = new Encoder();
