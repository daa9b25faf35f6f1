import type { Device, SharedBuffer, Stream } from 'gpu-streams';
import { fillShared } from '#foreign';
import { addon, type FileRange, JpegKind, SURVEY_LENGTH } from '#native';
import { finishAll, limitConcurrency, pace, steps, UNCLEARED, whenDropped } from '#support';
import {
  type Backend,
  type BackendSettings,
  type Batch,
  type DecodeItem,
  type DeviceTarget,
  type EncodedPicture,
  isFile,
} from '../backend.js';
import { alignUp, groupsOf, maxPixelBytes, poolSizeFor } from '../grouping.js';
import type { Recipe } from '../options.js';
import { loadResize, type StoredPixels } from '../resize-kernel.js';
import { chooseEngine, ENGINES, type EngineName, queuesOf } from './engines.js';
import { type Jpeg, pixelBytesOf } from './queues.js';
import { isWarm, WARM_FILE_BYTES, warmUp } from './warm-up.js';

/** A larger file is left to sharp, to spare page-locked memory. */
const MAX_FILE_BYTES = 2 ** 27;
/** Groups of files that are being read, decoded or resized at a time. */
const GROUPS_AT_ONCE = 4;
const COPY_SLICE_BYTES = 2 ** 20;
const MAX_HARDWARE_SIDE = 16_384;
/**
 * The hardware repeats each sample of colour where libjpeg interpolates. That differs by under a level on average in a
 * photograph, but by four in one of 32 by 32 pixels.
 */
const MIN_SUBSAMPLED_SIDE = 192;

/** A picture of unknown format, and the size of its file. */
interface Candidate {
  item: DecodeItem<EncodedPicture>;
  size: number;
}

/** Decodes plain JPEGs on a CUDA device, straight into the batch's buffer. */
export class NvjpegBackend implements Backend {
  readonly #settings: BackendSettings;
  readonly #inTurn = limitConcurrency(GROUPS_AT_ONCE);
  /** What gives back the things that it has taken. */
  readonly #releases: (() => unknown)[] = [];
  #mapStream: Stream | undefined;

  constructor(settings: BackendSettings) {
    this.#settings = settings;
    whenDropped(this, releaseAll.bind(undefined, this.#releases));
  }

  async prepare(recipe: Recipe): Promise<void> {
    const engine = await chooseEngine(this.#settings.device, recipe.decoder);
    if (!engine) return;
    const device = this.#device;
    await loadResize(device);
    if (!this.#mapStream) {
      const stream = device.createStream({ name: 'JPEG staging' });
      this.#mapStream = stream;
      this.#releases.push(stream.close.bind(stream), ...ENGINES.map((name) => queuesOf(device)[name].join()));
    }
    if (this.#settings.warmsUp) await warmUp(device, engine);
  }

  async decode(items: readonly DecodeItem[], batch: Batch): Promise<void> {
    const engine = await chooseEngine(this.#settings.device, batch.recipe.decoder);
    if (!engine) return;
    const limit = this.#settings.warmsUp ? WARM_FILE_BYTES : MAX_FILE_BYTES;
    const all = await this.#measure(items as DecodeItem<EncodedPicture>[]);
    const candidates = all.filter(({ size }) => size > 0 && size <= limit);
    const groups = groupsOf(candidates, ({ size }) => alignUp(size), maxPixelBytes(this.#device) / 4);
    const decodeGroup = (group: Candidate[]) =>
      this.#decodeGroup(group, engine, batch as Batch<DeviceTarget>);
    await finishAll(groups.map((group) => this.#inTurn(decodeGroup, group)));
  }

  close(): Promise<void> {
    return releaseAll(this.#releases);
  }

  get #device(): Device {
    return this.#settings.device as Device;
  }

  async #measure(items: readonly DecodeItem<EncodedPicture>[]): Promise<Candidate[]> {
    const paths = items.flatMap(({ picture }) => (isFile(picture) && !picture.part ? [picture.path] : []));
    const sizes = (paths.length > 0 ? await addon().fileSizes(this.#settings.ioThreads, paths) : []).values();
    return items.map((item) => {
      const { picture } = item;
      return {
        item,
        size: isFile(picture) ? (picture.part?.size ?? (sizes.next().value as number)) : picture.length,
      };
    });
  }

  async #decodeGroup(
    group: readonly Candidate[],
    preferred: EngineName,
    batch: Batch<DeviceTarget>,
  ): Promise<void> {
    batch.signal?.throwIfAborted();
    const device = this.#device;
    let end = 0;
    const ranges = group.map(({ item: { picture }, size }): FileRange => {
      end += alignUp(size);
      const file = isFile(picture) ? { file: picture.path, ...picture.part } : {};
      return { ...file, size, at: end - alignUp(size) };
    });
    // From page-locked memory the hardware decodes twice as fast.
    using bytes = await device.allocShared('u8', poolSizeFor(end), UNCLEARED);
    const surveys = await this.#read(group, ranges, bytes);

    const jpegs: Record<EngineName, (Jpeg & StoredPixels)[]> = { hardware: [], hybrid: [] };
    for (const [i, { item }] of group.entries()) {
      const survey = surveys.subarray(i * SURVEY_LENGTH);
      const { at, size } = ranges[i] as FileRange;
      const [kind, width = 0, height = 0, orientation = 1, across = 1, down = 1] = survey;
      const jpeg = {
        item,
        at,
        size,
        start: 0,
        width,
        height,
        channels: 3,
        orientation,
        shared: across * down,
      };
      // libjpeg does not interpolate colour in the narrowest pictures, and nvJPEG does.
      if (kind !== JpegKind.plain || width * height > batch.recipe.maxPixels || width <= 4) continue;
      // This depends only on the picture, so that every run gives the same pixels.
      const suitsHardware =
        across !== 4 &&
        Math.max(width, height) <= MAX_HARDWARE_SIDE &&
        (jpeg.shared === 1 || Math.min(width, height) >= MIN_SUBSAMPLED_SIDE);
      const engine = suitsHardware ? preferred : 'hybrid';
      if (!this.#settings.warmsUp || isWarm(jpeg, engine === preferred)) jpegs[engine].push(jpeg);
    }

    const resize = await loadResize(device);
    const decodeWith = async (by: EngineName) => {
      for (const part of groupsOf(jpegs[by], pixelBytesOf, maxPixelBytes(device)))
        await queuesOf(device)[by].decode(part, bytes, batch.signal, (stream, pixels, decoded) => {
          const resized = resize(stream, pixels, decoded, batch);
          for (const { item } of decoded) Object.assign(item.decoded as object, { by });
          return resized;
        });
    };
    await finishAll(ENGINES.map(decodeWith));
  }

  /** Brings the pictures into `bytes`, and gives their surveys. */
  async #read(group: readonly Candidate[], ranges: FileRange[], bytes: SharedBuffer): Promise<Int32Array> {
    const stream = this.#mapStream as Stream;
    const { result } = await fillShared(bytes, [stream, stream], async (mapped) => {
      // Other threads must not read the user's arrays, which JavaScript could detach meanwhile.
      for (const [
        i,
        {
          item: { picture },
          size,
        },
      ] of group.entries()) {
        if (isFile(picture)) continue;
        const range = ranges[i] as FileRange;
        for (const done of steps(size, COPY_SLICE_BYTES)) {
          if (picture.length !== size) range.size = 0;
          else
            addon().placeBytes(
              picture.subarray(done, done + COPY_SLICE_BYTES),
              mapped,
              range.at + done,
              bytes.byteLength,
            );
          const turn = pace();
          if (turn) await turn;
        }
      }
      return addon().readPictures(this.#settings.ioThreads, ranges, mapped, bytes.byteLength);
    });
    return result;
  }
}

async function releaseAll(releases: (() => unknown)[]): Promise<void> {
  await finishAll(releases.splice(0).map(async (release) => release()));
}
