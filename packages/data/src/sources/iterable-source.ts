import { GpuError } from '#support';
import { type AnyIterable, deal } from '../order/deal.js';
import type { Position } from '../order/position.js';
import type { Fields } from '../storage/fields.js';
import { Assembler, type Draw, type SampleSettings, type Tally } from './assembler.js';
import { fingerprint } from './fingerprint.js';
import { checkFields } from './samples.js';
import type { Reader, Source } from './source.js';

/** Batches an iterable of samples, in its own order. A sample's index is its position in the iterable. */
export class IterableSource implements Source {
  readonly batches = undefined;
  readonly fingerprint: string;
  readonly fields: Fields;
  readonly #source: AnyIterable<unknown>;
  readonly #settings: SampleSettings;
  readonly #assembler: Assembler;
  #isUsedUp = false;

  constructor(source: AnyIterable<unknown>, declared: unknown, settings: SampleSettings, tally: Tally) {
    const fields = checkFields(declared);
    this.#source = source;
    this.#settings = settings;
    this.#assembler = new Assembler(fields, settings, tally);
    this.fingerprint = fingerprint(undefined, fields);
    this.fields = fields;
  }

  read(from: Position, signal: AbortSignal): Reader {
    if (this.#isUsedUp) {
      const remedy = 'for more epochs, pass an object whose [Symbol.asyncIterator]() starts afresh';
      throw new GpuError('CLOSED', `The source is an iterator that an earlier epoch used up; ${remedy}`);
    }
    this.#isUsedUp = 'next' in this.#source;
    const draws = this.#draws(from, signal);
    return async () => {
      const { value: draw } = await draws.next();
      return draw && this.#assembler.assemble(draw, signal);
    };
  }

  /** An iterable cannot be entered in the middle, so resuming reads the earlier batches and drops them. */
  async *#draws(from: Position, signal: AbortSignal): AsyncGenerator<Draw, undefined> {
    const { shard, batchSize, lastBatch } = this.#settings;
    const entries = deal(this.#source, shard, signal, (sample, index) =>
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
