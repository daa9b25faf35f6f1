import { checkInteger } from '#support';
import { MAX_LIST_LENGTH } from '../../order/indices.js';
import type { Batching } from '../../order/order.js';
import type { Position } from '../../order/position.js';
import type { AnyFields } from '../../storage/fields.js';
import { checkPadValues } from '../padding.js';
import type { BatchGroup, Reader, SourceStats } from '../source.js';
import { type Collate, Collator } from './collator.js';
import { Draft, SampleList, Stack } from './draft.js';
import { copySample, Extras, type FieldWriter, type Sample, writersOf } from './sample.js';
import { type OnError, Skipper } from './skipper.js';

/** The options for samples that come from the user's code. */
export interface SampleSettings extends Batching {
  readonly onError: OnError;
  readonly padValue: unknown;
  readonly collate: Collate | undefined;
}

type OwnDraft = Draft<Stack | SampleList>;

/** Makes batches of samples that come one by one from the user's code. */
export class Assembler {
  readonly #settings: SampleSettings;
  readonly #writers: readonly FieldWriter[];
  readonly #declared: ReadonlySet<string>;
  readonly #extras: Extras;
  readonly #padValues: Record<string, Uint8Array>;
  readonly #collator: Collator | undefined;
  readonly #skipper: Skipper;

  constructor(fields: AnyFields, settings: SampleSettings, stats: SourceStats) {
    this.#settings = settings;
    this.#writers = writersOf(fields);
    this.#declared = new Set(this.#writers.map(({ name }) => name));
    this.#extras = new Extras(fields);
    this.#padValues = checkPadValues(settings.padValue, fields);
    const units = Object.fromEntries(this.#writers.map(({ name, unit }) => [name, unit]));
    const { lastBatch, shard } = settings;
    const mayPad = lastBatch === 'pad' || (shard.uneven === 'pad' && shard.world > 1);
    this.#collator = settings.collate && new Collator(settings.collate, units, mayPad);
    this.#skipper = new Skipper(settings.onError, stats);
  }

  /** Refuses a batch whose samples no array could list. */
  static checkSize(samples: number): void {
    checkInteger('the number of samples in a batch that is not of a data set', samples, 0, MAX_LIST_LENGTH);
  }

  /** A checked copy of a sample that has to wait for its batch. */
  copy(sample: unknown, index: number): Sample {
    return copySample(this.#extras.check(sample, index), index, this.#collator ? undefined : this.#writers);
  }

  /** Starts a batch of the samples with these indices. */
  draft(index: number, indices: ArrayLike<number>, padding: number): OwnDraft {
    const holder = this.#collator
      ? new SampleList((sample, at) => this.copy(sample, at))
      : this.#stack(this.#sizeOf(indices.length, padding));
    return new Draft(index, indices, padding, holder, this.#extras);
  }

  /** Reads an epoch whose drafts, with all their samples in, come from `next`. */
  reader(next: () => Promise<OwnDraft | undefined>, signal: AbortSignal): Reader {
    return () => next().then((draft) => draft && this.#assemble(draft, signal));
  }

  endEpoch(from: Position): void {
    this.#skipper.checkEpoch(from.batch === 0 && from.offset === 0, this.#settings.shard.world > 1);
  }

  /** The group has no batch if all its samples were skipped and no other rank expects it. */
  async #assemble(draft: OwnDraft, signal: AbortSignal): Promise<BatchGroup> {
    const filled = draft.indices.length;
    const kept = draft.failures.length > 0 ? await this.#skipFailures(draft, signal) : undefined;
    const indices = kept ? kept.map((row) => draft.indices[row] as number) : draft.indices;
    const validSize = indices.length;
    if (validSize > 0) this.#skipper.noteKept();
    else if (this.#settings.shard.world === 1) return { batches: [], fields: {} };

    const size = this.#sizeOf(validSize, draft.padding);
    const batch = { index: draft.index, size, validSize, indices: () => indices };
    const { holder } = draft;
    if (holder instanceof Stack) {
      const { fields, lists } = await holder.fields(size, filled, kept);
      const batches = [{ ...batch, lists, extra: this.#withDeclared(holder.extra(filled, kept)) }];
      if (lists.size === 0) return { batches, fields };
      // The consumer may change its lengths, but only once these have been delivered.
      const lengths = Array.from(lists, ([name, { lengths: data }]) => [
        name,
        { dtype: 'i32', shape: [size], data },
      ]);
      return { batches, fields, lengths: Object.fromEntries(lengths) };
    }
    const samples = kept ? kept.map((row) => holder.samples[row] as Sample) : holder.samples;
    const fields =
      this.#collator && validSize > 0
        ? await this.#collator.build(samples, size, signal)
        : (await this.#stack(size).fields(size, 0, undefined)).fields;
    return { batches: [{ ...batch, extra: this.#withDeclared(this.#extraOf(samples)) }], fields };
  }

  /** Returns the rows that are left. */
  async #skipFailures({ failures, indices }: OwnDraft, signal: AbortSignal): Promise<number[]> {
    for (const failure of failures.sort((a, b) => a.row - b.row))
      await this.#skipper.skip(failure, indices[failure.row] as number, signal);
    const failed = new Set(failures.map(({ row }) => row));
    return Array.from(indices, (_, row) => row).filter((row) => !failed.has(row));
  }

  #sizeOf(samples: number, padding: number): number {
    return this.#settings.lastBatch === 'pad' ? this.#settings.batchSize : samples + padding;
  }

  #stack(rows: number): Stack {
    return new Stack(this.#writers, this.#declared, this.#padValues, rows);
  }

  /** A batch with no samples still has the strings and bytes that were declared. */
  #withDeclared(extra: Record<string, unknown[]>): Record<string, unknown[]> {
    return { ...Object.fromEntries(this.#extras.names.map((name) => [name, []])), ...extra };
  }

  #extraOf(samples: readonly Sample[]): Record<string, unknown[]> {
    const names = [...new Set(samples.flatMap(Object.keys))].filter((name) => !this.#declared.has(name));
    return Object.fromEntries(names.map((name) => [name, samples.map((sample) => sample[name])]));
  }
}
