import { GpuError } from 'gpu-streams';
import { fingerprint } from '../dataset/fingerprint.js';
import type { Interrupter } from '../loader/interrupter.js';
import { DEFAULT_PREFETCH, type Settings } from '../loader/settings.js';
import type { Position } from '../loader/state.js';
import { Assembler, type Draw } from './assembler.js';
import type { Feed, FeedContext, Filler } from './feed.js';
import { type AnyIterable, deal } from './pull.js';
import { checkFields } from './samples.js';

/** Batches an iterable of samples, in its own order. A sample's index is its position in the iterable. */
export class IterableFeed implements Feed {
  readonly batches = undefined;
  readonly fingerprint: string;
  readonly depth: number;
  readonly #source: AnyIterable<unknown>;
  readonly #settings: Settings;
  readonly #assembler: Assembler;
  #isUsedUp = false;

  constructor(source: AnyIterable<unknown>, declared: unknown, context: FeedContext) {
    const fields = checkFields(declared);
    this.#source = source;
    this.#settings = context.settings;
    this.#assembler = new Assembler(fields, context);
    this.fingerprint = fingerprint(undefined, fields);
    this.depth = (context.settings.prefetch ?? DEFAULT_PREFETCH) + 1;
  }

  start(from: Position, interrupter: Interrupter): Filler {
    if (this.#isUsedUp) {
      const remedy = 'for more epochs, pass an object whose [Symbol.asyncIterator]() starts afresh';
      throw new GpuError('CLOSED', `The source is an iterator that an earlier epoch used up; ${remedy}`);
    }
    this.#isUsedUp = 'next' in this.#source;
    const draws = this.#draws(from, interrupter);
    return async (load) => {
      const { value: draw } = await draws.next();
      return draw && this.#assembler.assemble(draw, load, interrupter);
    };
  }

  /** An iterable cannot be entered in the middle, so resuming reads the earlier batches and drops them. */
  async *#draws(from: Position, interrupter: Interrupter): AsyncGenerator<Draw, undefined> {
    const { shard, batchSize, lastBatch } = this.#settings;
    const entries = deal(this.#source, shard, interrupter, (sample, index) =>
      this.#assembler.accept(sample, index),
    );
    let draw: Draw = { index: 0, drawn: [], padding: 0 };
    for await (const entry of entries) {
      if (entry) draw.drawn.push(entry);
      else draw.padding++;
      if (draw.drawn.length + draw.padding < batchSize) continue;
      if (draw.index >= from.batch) yield draw;
      draw = { index: draw.index + 1, drawn: [], padding: 0 };
    }
    if (draw.drawn.length + draw.padding > 0 && lastBatch !== 'drop' && draw.index >= from.batch) yield draw;
  }
}
