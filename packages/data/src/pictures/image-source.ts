import { addon, type Crew } from '#native';
import { GpuError, keyOf, Resources, show } from '#support';
import type { Link } from '../delivery/link.js';
import { type Plan, Planner } from '../order/planner.js';
import type { Position } from '../order/position.js';
import type { Dataset } from '../sources/dataset.js';
import { derivedFingerprint } from '../sources/fingerprint.js';
import { Assembler } from '../sources/samples/assembler.js';
import type { ProducerSettings } from '../sources/samples/sample-source.js';
import { Skipper } from '../sources/samples/skipper.js';
import type { Parcel, Reader, Room, Rows, Source, Tally } from '../sources/source.js';
import type { AnyFields, Fields } from '../storage/fields.js';
import type { Decoder } from './decoder.js';
import type { ImageDataset } from './image-dataset.js';
import { NvjpegDecoder } from './nvjpeg/decoder.js';
import { openEngines } from './nvjpeg/engines.js';
import { SharpDecoder } from './sharp/decoder.js';

/** Batches pictures. The event loop only plans: threads read them, and nvJPEG or other processes decode them. */
export class ImageSource implements Source {
  readonly fields: Fields;
  readonly outline: Planner<Dataset<AnyFields>>;
  readonly #images: ImageDataset;
  readonly #settings: ProducerSettings;
  readonly #crew: Crew;
  readonly #link: Link | undefined;
  readonly #tally: Tally;
  readonly #skipper: Skipper;
  #decoder: Decoder | undefined;

  constructor(
    images: ImageDataset,
    settings: ProducerSettings,
    crew: Crew,
    link: Link | undefined,
    tally: Tally,
  ) {
    Assembler.checkSize(Math.min(settings.batchSize, Math.ceil(images.length / settings.shard.world)));
    this.#images = images;
    this.#settings = settings;
    this.#crew = crew;
    this.#link = link;
    this.#tally = tally;
    this.#skipper = new Skipper(settings.onError, tally);
    this.fields = images.fields;
    // The options are left out, so that a run may resume with another size or dtype.
    this.outline = new Planner(
      images.rows,
      (rows) => derivedFingerprint('images', rows.fingerprint),
      settings,
    );
    tally.decoded = { hardware: 0, hybrid: 0, sharp: 0 };
  }

  async prepare(): Promise<void> {
    if (this.#decoder) return;
    const { recipe } = this.#images;
    const link = this.#link;
    const engines = await openEngines(link?.device, recipe.decoder);
    const sharp = new SharpDecoder(recipe, this.#settings.concurrency, this.#tally);
    this.#decoder =
      link && engines ? new NvjpegDecoder(recipe, engines, link, this.#crew, sharp, this.#tally) : sharp;
  }

  read(from: Position, signal: AbortSignal): Reader {
    const plans = this.outline.plan(from, signal);
    const key = keyOf(this.#settings.seed, from.epoch, 'pictures');
    return async (room) => {
      const { value: plan } = await plans.next();
      return plan && this.#parcel(plan, key, room, signal);
    };
  }

  endEpoch(from: Position): void {
    this.#skipper.checkEpoch(from.batch === 0 && from.offset === 0, this.#settings.shard.world > 1);
  }

  async close(): Promise<void> {
    await this.#decoder?.close();
  }

  /** The parcel has no batch if all its pictures were skipped and no other rank expects it. */
  async #parcel(plan: Plan, key: bigint, room: Room, signal: AbortSignal): Promise<Parcel> {
    const { samples, capacity } = plan;
    const indices = addon().selectedIndices(samples);
    const { paths, labels, find } = await this.#images.shelf.list(this.#images.rows, this.#crew, samples);
    const nameOf = (row: number) => (paths[row] ? show(paths[row]) : `the picture of sample ${indices[row]}`);
    const pictures = { ...(await find()), indices, key, capacity, signal, nameOf };

    using held = new Resources();
    const decoded = held.own(await (this.#decoder as Decoder).decode(pictures, room));
    const kept: number[] = [];
    for (const [row, index] of indices.entries()) {
      const reason = decoded.failures.get(row);
      if (reason === undefined) kept.push(row);
      else {
        const error = new GpuError('BAD_DATA', `Cannot decode ${nameOf(row)}: ${reason}`, {
          operation: 'decode',
        });
        await this.#skipper.skip({ row, error, isMisfit: false }, index, signal);
      }
    }
    const { shard, lastBatch } = this.#settings;
    if (kept.length > 0) this.#skipper.noteKept();
    else if (shard.world === 1) return { batches: [], fields: {} };

    const size = lastBatch === 'pad' ? plan.rows : plan.rows - decoded.failures.size;
    const fields: Record<string, Rows> = { image: await decoded.rows(kept, size) };
    if (labels) {
      const data = new Int32Array(size);
      data.set(kept.map((row) => labels[row] as number));
      fields.label = { dtype: 'i32', shape: [size], data };
    }
    const info = {
      index: plan.batches[0]?.index as number,
      size,
      validSize: kept.length,
      indices: () => kept.map((row) => indices[row] as number),
      extra: { path: kept.map((row) => paths[row]) },
    };
    return { batches: [info], fields, held: held.move() };
  }
}
