// Where a tokeniser puts its special tokens around one text or two.

import type { Frame } from './word-memory.js';

/** A special token's id, or which of the texts stands here. */
export type Slot = ({ id: number } | { text: 0 | 1 }) & { type: number };

export interface Templates {
  single: Slot[];
  pair: Slot[];
}

/** The tokens that a network takes for one text or pair. */
export interface Sequence {
  ids: Int32Array;
  /** Zeros if absent. */
  types?: Int32Array;
  /** How many of the first tokens pooling leaves out. */
  skipped?: number;
  /** Whether it has been cut to the model's length. */
  isCut?: boolean;
}

export function frameOf(single: readonly Slot[]): Frame {
  const at = single.findIndex((slot) => 'text' in slot);
  const idsOf = (slots: readonly Slot[]) => slots.flatMap((slot) => ('id' in slot ? slot.id : []));
  return { before: idsOf(single.slice(0, at)), after: idsOf(single.slice(at)) };
}

export function specialCountOf(template: readonly Slot[]): number {
  return template.filter((slot) => 'id' in slot).length;
}

/**
 * Joins two texts' ids, cut as Python's tokenizers cuts them: a side that fits in half the room stays whole. Otherwise
 * each gets half, and the longer gets the odd token, or the second if they are equally long.
 */
export function pairOf(
  template: readonly Slot[],
  first: Int32Array,
  second: Int32Array,
  maxLength: number,
): Sequence {
  const room = maxLength - specialCountOf(template);
  const shorter = Math.min(first.length, second.length, room >> 1);
  const [forFirst, forSecond] =
    first.length > second.length ? [room - shorter, shorter] : [shorter, room - shorter];
  const texts = [first.subarray(0, forFirst), second.subarray(0, forSecond)] as const;
  const ids = new Int32Array(specialCountOf(template) + texts[0].length + texts[1].length);
  const types = new Int32Array(ids.length);
  let at = 0;
  for (const slot of template) {
    const part = 'id' in slot ? [slot.id] : texts[slot.text];
    ids.set(part, at);
    types.fill(slot.type, at, at + part.length);
    at += part.length;
  }
  return { ids, types, isCut: first.length + second.length > room };
}
