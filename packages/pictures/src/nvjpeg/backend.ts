import type { Device, Stream } from 'gpu-streams';
import { addon, JpegKind, SURVEY } from '#native';
import { finishAll, limitConcurrency, UNCLEARED, whenDropped } from '#support';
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
import { type Candidate, stage } from './staging.js';
import { isWarm, WARM_FILE_BYTES, warmUp } from './warm-up.js';

/** A larger file is left to sharp, to spare page-locked memory. */
const MAX_FILE_BYTES = 2 ** 27;
/** Groups of files that are being read, decoded or resized at a time. */
const GROUPS_AT_ONCE = 4;
/** The hardware's buffers take some 60 bytes for each pixel of the widest picture by the tallest. */
const MAX_HARDWARE_SIDE = 8192;
/**
 * The hardware repeats each sample of colour where libjpeg interpolates. That differs by under a level on average in a
 * photograph, but by four in one of 32 by 32 pixels.
 */
const MIN_SUBSAMPLED_SIDE = 192;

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
        at: 0,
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
    for (const candidate of group) {
      candidate.at = end;
      end += alignUp(candidate.size);
    }
    using bytes = await device.allocShared('u8', poolSizeFor(end), UNCLEARED);
    const surveys = await stage(group, bytes, this.#mapStream as Stream, this.#settings.ioThreads);

    const jpegs: Record<EngineName, (Jpeg & StoredPixels)[]> = { hardware: [], hybrid: [] };
    for (const [i, { item, at, size }] of group.entries()) {
      const numberOf = (name: keyof typeof SURVEY) => surveys[i * SURVEY.length + SURVEY[name]] as number;
      const [width, height, across] = [numberOf('width'), numberOf('height'), numberOf('across')];
      // libjpeg does not interpolate colour in the narrowest pictures, and nvJPEG does.
      if (numberOf('kind') !== JpegKind.plain || width * height > batch.recipe.maxPixels || width <= 4)
        continue;
      const [orientation, shared] = [numberOf('orientation'), across * numberOf('down')];
      const jpeg = { item, at, size, start: 0, width, height, channels: 3, orientation };
      // This depends only on the picture, so that every run gives the same pixels.
      const suitsHardware =
        across !== 4 &&
        Math.max(width, height) <= MAX_HARDWARE_SIDE &&
        (shared === 1 || Math.min(width, height) >= MIN_SUBSAMPLED_SIDE);
      const engine = suitsHardware ? preferred : 'hybrid';
      if (!this.#settings.warmsUp || isWarm(jpeg, engine === preferred)) jpegs[engine].push(jpeg);
    }

    const resize = await loadResize(device);
    const decodeWith = async (by: EngineName) => {
      for (const part of groupsOf(jpegs[by], pixelBytesOf, maxPixelBytes(device)))
        await queuesOf(device)[by].decode(part, bytes, batch.signal, (stream, pixels, decoded) => {
          for (const { item } of decoded) item.decoder = by;
          return resize(stream, pixels, decoded, batch);
        });
    };
    await finishAll(ENGINES.map(decodeWith));
  }
}

async function releaseAll(releases: (() => unknown)[]): Promise<void> {
  await finishAll(releases.splice(0).map(async (release) => release()));
}
