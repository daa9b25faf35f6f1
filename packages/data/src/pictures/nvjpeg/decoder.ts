import type { DeviceBuffer, SharedBuffer, Stream } from 'gpu-streams';
import { addon, type Crew, SURVEY } from '#native';
import { finishAll, limitConcurrency, randomStreams, whenDropped } from '#support';
import type { Link } from '../../delivery/link.js';
import { UNCLEARED } from '../../delivery/uncleared.js';
import type { Room, Tally } from '../../sources/source.js';
import type { Field } from '../../storage/fields.js';
import { cropOf } from '../crop.js';
import type { Decoded, Decoder, Pictures } from '../decoder.js';
import { formOf, imageField } from '../form.js';
import type { Recipe } from '../options.js';
import type { SharpDecoder } from '../sharp/decoder.js';
import type { Engines } from './engines.js';
import type { Jpeg } from './queues.js';
import { Resizer } from './resize-kernel.js';
import { alignUp, type BackEnd, backEndFor, groupsOf, pixelBytesOf, roomFor } from './sorting.js';

/** The most that one call decodes into, unless one picture needs more. Its files may have a quarter of that. */
const MAX_PIXEL_BYTES = 2 ** 28;
/** A larger file is left to sharp, to spare page-locked memory. */
const MAX_JPEG_BYTES = 2 ** 27;
/** Groups of files that are being read, decoded or resized at a time. */
const GROUPS_AT_ONCE = 4;

/** One batch on its way. */
interface Job extends Pictures {
  sizes: readonly number[];
  target: DeviceBuffer;
}

/** Decodes plain JPEGs on a CUDA device, straight into the batch's buffer, and leaves the other pictures to sharp. */
export class NvjpegDecoder implements Decoder {
  readonly #recipe: Recipe;
  readonly #field: Field;
  readonly #main: BackEnd;
  readonly #link: Link;
  readonly #crew: Crew;
  readonly #sharp: SharpDecoder;
  readonly #tally: Tally;
  readonly #resizer: Resizer;
  readonly #queues: Engines['queues'];
  readonly #leaves: (() => Promise<void>)[];
  readonly #inTurn = limitConcurrency(GROUPS_AT_ONCE);
  readonly #pixelBytes: number;

  constructor(recipe: Recipe, engines: Engines, link: Link, crew: Crew, sharp: SharpDecoder, tally: Tally) {
    const { device } = link;
    this.#recipe = recipe;
    this.#field = imageField(recipe);
    this.#main = engines.main;
    this.#link = link;
    this.#crew = crew;
    this.#sharp = sharp;
    this.#tally = tally;
    this.#resizer = new Resizer(engines.program, formOf(recipe));
    this.#queues = engines.queues;
    this.#leaves = Object.values(engines.queues).map((queues) => queues.join());
    whenDropped(this, leaveAll.bind(undefined, this.#leaves));
    const memory = Math.min(device.memoryLimit, device.info.memoryBytes);
    this.#pixelBytes = Math.min(MAX_PIXEL_BYTES, roomFor(memory / 64));
  }

  async decode(pictures: Pictures, room: Room): Promise<Decoded> {
    const { dtype, shape } = this.#field;
    const sizes = await this.#sizesOf(pictures);
    await room.admitted();
    room.enter('reading');
    const target = room.own(
      await this.#link.device.allocAsync(dtype, [pictures.capacity, ...shape], UNCLEARED),
    );
    const job = { ...pictures, sizes, target };

    const rows = Array.from(sizes.keys());
    const sizeOf = (row: number) => sizes[row] as number;
    const candidates = rows.filter((row) => sizeOf(row) > 0 && sizeOf(row) <= MAX_JPEG_BYTES);
    const groups = groupsOf(candidates, (row) => alignUp(sizeOf(row)), this.#pixelBytes / 4);
    const done = new Set((await finishAll(groups.map((group) => this.#decodeFiles(job, group)))).flat());
    const others = rows.filter((row) => !done.has(row));
    const failures = others.length > 0 ? await this.#decodeOthers(pictures, others, target) : new Map();
    return {
      failures,
      rows: async (kept, size) => ({
        dtype,
        shape: [size, ...shape],
        buffer: await this.#closeGaps(target, kept, size),
      }),
      [Symbol.dispose]() {},
    };
  }

  async close(): Promise<void> {
    await finishAll([leaveAll(this.#leaves), this.#sharp.close()]);
  }

  async #sizesOf({ from, sizes }: Pictures): Promise<readonly number[]> {
    if (from instanceof Uint8Array || !sizes.includes(undefined)) return sizes as number[];
    const whole = await addon().fileSizes(this.#crew, from);
    return sizes.map((size, row) => size ?? (whole[row] as number));
  }

  /** Resolves with the rows that are now in the target. */
  #decodeFiles(job: Job, rows: readonly number[]): Promise<number[]> {
    return this.#inTurn(async () => {
      job.signal.throwIfAborted();
      const places = new Float64Array(3 * rows.length);
      let end = 0;
      for (const [i, row] of rows.entries()) {
        places[3 * i] = job.offsets[row] as number;
        places[3 * i + 1] = job.sizes[row] as number;
        places[3 * i + 2] = end;
        end += alignUp(job.sizes[row] as number);
      }
      const { from } = job;
      const files = from instanceof Uint8Array ? from : rows.map((row) => from[row] as string);
      // From page-locked memory the hardware decodes twice as fast.
      using bytes = await this.#link.device.allocShared('u8', roomFor(end), UNCLEARED);
      const surveys = await this.#link.fill(bytes, (mapped) =>
        addon().readPictures(this.#crew, files, places, mapped, bytes.byteLength),
      );

      const jpegs: Record<BackEnd, Jpeg[]> = { hardware: [], hybrid: [] };
      for (const [i, row] of rows.entries()) {
        const at = i * SURVEY.length;
        const backEnd = backEndFor(surveys, at, this.#main, this.#recipe.maxPixels);
        if (!backEnd) continue;
        jpegs[backEnd].push({
          row,
          start: 0,
          offset: places[3 * i + 2] as number,
          size: places[3 * i + 1] as number,
          width: surveys[at + SURVEY.width] as number,
          height: surveys[at + SURVEY.height] as number,
          shared: (surveys[at + SURVEY.across] as number) * (surveys[at + SURVEY.down] as number),
          orientation: surveys[at + SURVEY.orientation] as number,
        });
      }
      const backEnds = ['hardware', 'hybrid'] as const;
      return (
        await finishAll(backEnds.map((each) => this.#decodeJpegs(job, each, jpegs[each], bytes)))
      ).flat();
    });
  }

  async #decodeJpegs(job: Job, backEnd: BackEnd, jpegs: Jpeg[], bytes: SharedBuffer): Promise<number[]> {
    const randomOf = randomStreams(job.key);
    const cropFor = (row: number, width: number, height: number) =>
      cropOf(this.#recipe, width, height, randomOf(job.indices[row] as number));
    const resize = (stream: Stream, pixels: DeviceBuffer<'u8'>, decoded: readonly Jpeg[]) =>
      this.#resizer.enqueue(stream, job.target, pixels, decoded, cropFor);
    const rows: number[] = [];
    for (const group of groupsOf(jpegs, pixelBytesOf, this.#pixelBytes)) {
      const decoded = await this.#queues[backEnd].decode(group, bytes, resize, job.signal);
      if (this.#tally.decoded) this.#tally.decoded[backEnd] += decoded.length;
      rows.push(...decoded.map(({ row }) => row));
    }
    return rows;
  }

  /** sharp also judges whatever could not be read or decoded, so that each cause is worded in one place. */
  async #decodeOthers(
    pictures: Pictures,
    rows: number[],
    target: DeviceBuffer,
  ): Promise<Decoded['failures']> {
    using decoded = await this.#sharp.decodeRows(pictures, rows);
    const kept = rows.filter((row) => !decoded.failures.has(row));
    if (kept.length === 0) return decoded.failures;
    const { dtype, shape, column, samples } = await decoded.rows(kept, kept.length);
    using slot = await this.#link.device.allocShared(
      dtype,
      shape.with(0, 2 ** Math.ceil(Math.log2(kept.length))),
      UNCLEARED,
    );
    await this.#link.gather(slot.rows(0, kept.length), column, samples);
    const stream = this.#link.stream('copy');
    await finishAll(
      runsOf(kept).map(({ place, row, count }) =>
        stream.copy(target.rows(row, row + count), slot.rows(place, place + count)),
      ),
    );
    return decoded.failures;
  }

  /** Moves the kept rows up over those of skipped pictures, and zeroes the padding. */
  async #closeGaps(target: DeviceBuffer, kept: readonly number[], size: number): Promise<DeviceBuffer> {
    const stream = this.#link.stream('copy');
    const moves = runsOf(kept).filter(({ place, row }) => place !== row);
    if (moves.length > 0) {
      using before = await this.#link.device.allocAsync(target.dtype, target.shape);
      await finishAll([
        stream.copy(before, target),
        ...moves.map(({ place, row, count }) =>
          stream.copy(target.rows(place, place + count), before.rows(row, row + count)),
        ),
      ]);
    }
    if (kept.length < size) await stream.fill(target.rows(kept.length, size), 0);
    return target.rows(0, size);
  }
}

async function leaveAll(leaves: (() => Promise<void>)[]): Promise<void> {
  await finishAll(leaves.splice(0).map((leave) => leave()));
}

/** The runs of consecutive rows in a list, each with its place in the list. */
function runsOf(rows: readonly number[]): { place: number; row: number; count: number }[] {
  const runs: ReturnType<typeof runsOf> = [];
  for (const [place, row] of rows.entries()) {
    const last = runs.at(-1);
    if (last && last.row + last.count === row) last.count++;
    else runs.push({ place, row, count: 1 });
  }
  return runs;
}
