import { type AnyIterable, keyOf, pace, randomStreams } from '#support';
import { deal } from '../../order/deal.js';
import { shardIn } from '../../order/order.js';
import type { Outline } from '../../order/planner.js';
import { checkReached, type Position } from '../../order/position.js';
import { shuffleThrough } from '../../order/shuffle-buffer.js';
import type { AnyFields } from '../../storage/fields.js';
import { fingerprint } from '../fingerprint.js';
import type { Reader, Source, SourceStats } from '../source.js';
import { Assembler, type SampleSettings } from './assembler.js';
import { Passes } from './passes.js';
import { checkFields, type Sample } from './sample.js';

interface Settings extends SampleSettings {
  readonly seed: number;
  readonly shuffleBuffer: number | undefined;
}

/** A copy of one sample, or why it does not fit. */
type Entry = { index: number; sample: Sample } | { index: number; error: unknown };

/** The samples of one batch, and how many fewer they are than another rank's. */
interface Group {
  index: number;
  entries: Entry[];
  padding: number;
}

/** Batches an iterable of samples. A sample's index is its position in the iterable. */
export class IterableSource implements Source {
  readonly fields: AnyFields;
  readonly outline: Outline;
  readonly #passes: Passes;
  readonly #settings: Settings;
  readonly #assembler: Assembler;

  constructor(source: AnyIterable<unknown>, declared: unknown, settings: Settings, stats: SourceStats) {
    this.fields = checkFields(declared);
    const identity = fingerprint(undefined, this.fields);
    const unknown = () => undefined;
    this.outline = {
      weightsDigest: undefined,
      fingerprint: () => identity,
      length: unknown,
      batches: unknown,
    };
    this.#passes = new Passes(source, stats);
    this.#settings = settings;
    this.#assembler = new Assembler(this.fields, settings, stats);
  }

  read(from: Position, signal: AbortSignal): Reader {
    const groups = this.#groups(this.#entries(from, signal), from);
    const isPadded = shardIn(from, this.#settings).uneven === 'pad';
    return this.#assembler.reader(async () => {
      const { value: group } = await groups.next();
      if (!group) return undefined;
      const { index, entries, padding } = group;
      const draft = this.#assembler.draft(
        index,
        entries.map((entry) => entry.index),
        isPadded ? padding : 0,
      );
      for (const [row, entry] of entries.entries()) {
        if ('sample' in entry) draft.put(row, entry.sample);
        else draft.fail(row, entry.error, true);
        const turn = pace();
        if (turn) await turn;
      }
      return draft;
    }, signal);
  }

  endEpoch(from: Position): void {
    this.#assembler.endEpoch(from);
  }

  /** This rank's samples in the epoch's order. Undefined stands for one that only other ranks have. */
  #entries(from: Position, signal: AbortSignal): AsyncIterable<Entry | undefined> {
    const { seed, shuffleBuffer } = this.#settings;
    const shard = shardIn(from, this.#settings);
    const entries = deal(this.#passes.begin(), shard, signal, (sample, index): Entry => {
      try {
        return { index, sample: this.#assembler.copy(sample, index) };
      } catch (error) {
        return { index, error };
      }
    });
    if (shuffleBuffer === undefined) return entries;
    return shuffleThrough(
      entries,
      shuffleBuffer,
      randomStreams(keyOf(seed, from.epoch, 'buffer'))(shard.rank),
    );
  }

  /** An iterable cannot be entered in the middle, so resuming reads the earlier batches and drops them. */
  async *#groups(
    entries: AsyncIterable<Entry | undefined>,
    from: Position,
  ): AsyncGenerator<Group, undefined> {
    const { batchSize, lastBatch } = this.#settings;
    let group: Group = { index: 0, entries: [], padding: 0 };
    for await (const entry of entries) {
      if (entry) Assembler.checkSize(group.entries.push(entry));
      else group.padding++;
      if (group.entries.length + group.padding < batchSize) continue;
      if (group.index >= from.batch) yield group;
      group = { index: group.index + 1, entries: [], padding: 0 };
    }
    const hasLast = group.entries.length + group.padding > 0 && lastBatch !== 'drop';
    checkReached(from, group.index + Number(hasLast), 'the iterable');
    if (hasLast && group.index >= from.batch) yield group;
  }
}
