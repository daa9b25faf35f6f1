import { randomInt } from 'node:crypto';
import { types } from 'node:util';
import type { Device, DeviceBuffer, GpuError, Stream } from 'gpu-streams';
import { type ForeignDevice, foreignDevice } from '#foreign';
import { addon } from '#native';
import {
  type AbortOptions,
  abortable,
  assertInternal,
  checkArray,
  checkChoice,
  checkInteger,
  checkOptions,
  checkSignal,
  closedError,
  expectation,
  INTERNAL,
  InFlight,
  type Internal,
  isObject,
  keyOf,
  printAs,
  randomStreams,
  UNCLEARED,
  wrongType,
} from '#support';
import type { DecodeItem, Frame } from './backend.js';
import { BatchDecoder, errorOf } from './batch-decoder.js';
import { cropOf, type Placement, placementOf } from './crop.js';
import { sampleShape } from './form.js';
import {
  DECODER_OPTIONS,
  type ImageDecoderOptions,
  type ImageDType,
  type Recipe,
  recipeOf,
} from './options.js';

const IO_THREADS = 8;
const MAX_PROCESSES = 32;

/** The options of {@link ImageDecoder.run}. */
export interface DecodeOptions<D extends ImageDType = ImageDType> extends AbortOptions {
  /** A buffer to fill in place of a new one. It has exactly the dtype and shape of the result. */
  into?: DeviceBuffer<D> | undefined;
  /** With a picture's place in the list, this decides its random crop and flip. @default a new one for each run */
  seed?: number | undefined;
}

/** What {@link ImageDecoder.run} gives. */
export interface DecodedImages<D extends ImageDType = ImageDType> {
  /** A row for each picture, which for a broken one is zeros. The caller closes it. */
  image: DeviceBuffer<D>;
  /** For each picture, how its row maps back to it, unless it is broken. */
  placements: (Placement | undefined)[];
  /** For each picture, a `BAD_DATA` error if it is broken. */
  errors: (GpuError | undefined)[];
}

/**
 * Makes a decoder of encoded pictures and raw frames. It does all slow first work now, so that no later picture holds up
 * the device's other streams.
 *
 * @throws TypeError or RangeError for a bad option. GpuError `UNSUPPORTED` if the chosen `decoder` cannot be used.
 * @example
 * await using decoder = await createImageDecoder(device, { size: 640, fit: 'contain', dtype: 'f16' });
 */
export async function createImageDecoder<D extends ImageDType = 'f32'>(
  device: Device,
  options: ImageDecoderOptions<D>,
): Promise<ImageDecoder<D>> {
  foreignDevice('createImageDecoder', device);
  checkOptions('createImageDecoder', options, DECODER_OPTIONS);
  const recipe = recipeOf(options ?? {});
  const ioThreads = addon().createIoThreads(IO_THREADS);
  const decoder = new BatchDecoder({ device, ioThreads, processes: MAX_PROCESSES, warmsUp: true });
  await decoder.prepare(recipe).catch(async (error) => {
    await decoder.close();
    throw error;
  });
  return new ImageDecoder(INTERNAL, device, recipe, decoder);
}

/** Decodes, resizes and normalises pictures into a batch on a device. {@link createImageDecoder} makes one. */
export class ImageDecoder<D extends ImageDType = ImageDType> implements AsyncDisposable {
  /** Where its batches are. */
  readonly device: Device;
  /** The dtype of a batch. */
  readonly dtype: D;
  /** The shape of one picture in a batch. */
  readonly shape: readonly number[];
  readonly #checks: ForeignDevice;
  readonly #recipe: Recipe;
  readonly #decoder: BatchDecoder;
  readonly #running = new InFlight();
  #closing: Promise<void> | undefined;

  /** @internal */
  constructor(key: Internal, device: Device, recipe: Recipe, decoder: BatchDecoder) {
    assertInternal(key, 'ImageDecoder', 'createImageDecoder');
    this.device = device;
    this.dtype = recipe.dtype as D;
    this.shape = Object.freeze(sampleShape(recipe));
    this.#checks = foreignDevice('createImageDecoder', device);
    this.#recipe = recipe;
    this.#decoder = decoder;
  }

  /** Whether it or its device has been closed. */
  get closed(): boolean {
    return this.#closing !== undefined || this.device.closed;
  }

  /**
   * Makes a batch of pictures. It resolves once each is known to be whole or broken, and commands that use the batch
   * wait for the rest. Runs may overlap.
   *
   * @param pictures - The bytes of each file, or a frame. Leave them alone until this settles.
   * @throws TypeError or RangeError for a bad argument. GpuError `CLOSED`, `OUT_OF_MEMORY`, `DRIVER`, or `UNSUPPORTED` if a
   * picture needs sharp and that is missing. The signal's reason. A broken picture fails no run.
   * @example
   * const { image, errors } = await decoder.run(stream, [await readFile('cat.jpg')]);
   */
  async run(
    stream: Stream,
    pictures: readonly (Uint8Array | Frame)[],
    options?: DecodeOptions<D>,
  ): Promise<DecodedImages<D>> {
    if (this.#closing) throw closedError('decoder', 'run');
    this.#checks.checkStream('run', stream);
    const { into, seed = randomInt(2 ** 47) } = checkOptions('run', options, ['into', 'seed', 'signal']);
    const signal = checkSignal(options?.signal);
    const key = keyOf(checkInteger('seed', seed, 0), 0, 'pictures');
    const items = Array.from(checkArray('pictures', pictures), itemOf);
    const shape = [items.length, ...this.shape];
    if (into !== undefined) this.#checkTarget(into, shape);
    signal?.throwIfAborted();

    const recipe = this.#recipe;
    const running = (async () => {
      const buffer = into ?? (await this.device.allocAsync(this.dtype, shape, UNCLEARED));
      try {
        await this.#decoder.decode(items, { recipe, target: { buffer, stream }, key, signal });
        signal?.throwIfAborted();
        for (const { row, decoded } of items) if (!decoded) stream.fill(buffer.rows(row, row + 1), 0);
        return buffer;
      } catch (error) {
        if (!into) buffer.close();
        throw error;
      }
    })();
    const image = await abortable(this.#running.add(running), signal).catch((error) => {
      if (!into) running.then((late) => late.close()).catch(() => {});
      throw error;
    });

    const randomOf = randomStreams(key);
    const placements = items.map(
      ({ decoded, index }) =>
        decoded && placementOf(decoded, cropOf(recipe, decoded.width, decoded.height, randomOf(index))),
    );
    return { image, placements, errors: items.map(errorOf) };
  }

  /** Refuses new runs, waits for those under way, and frees its memory and processes. Its batches stay open. */
  close(): Promise<void> {
    this.#closing ??= this.#running.ended().then(() => this.#decoder.close());
    return this.#closing;
  }

  /** Calls {@link close}, for `await using`. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #checkTarget(into: unknown, shape: readonly number[]): void {
    const buffer = this.#checks.checkBuffer('into', into);
    if (buffer.dtype !== this.dtype) throw wrongType('the dtype of into', `'${this.dtype}'`, buffer.dtype);
    if (buffer.shape.join() !== shape.join())
      throw new RangeError(expectation('the shape of into', `[${shape.join(', ')}]`, buffer.shape));
  }
}

printAs(
  ImageDecoder,
  ({ dtype, shape, device, closed }) =>
    `${dtype}[${shape.join(', ')}] on ${device.info.id}${closed ? ', closed' : ''}`,
);

function itemOf(given: unknown, row: number): DecodeItem {
  const picture = types.isUint8Array(given) ? given : checkFrame(`pictures[${row}]`, given);
  return { picture, row, index: row, name: () => `picture ${row}` };
}

function checkFrame(name: string, frame: unknown): Frame {
  const data = isObject(frame) ? frame.data : undefined;
  if (!isObject(frame) || !(types.isUint8Array(data) || types.isUint8ClampedArray(data)))
    throw wrongType(name, "a Uint8Array of a file's bytes, or { data, width, height, channels }", frame);
  const width = checkInteger(`${name}.width`, frame.width, 1);
  const height = checkInteger(`${name}.height`, frame.height, 1);
  const channels = checkChoice(`${name}.channels`, frame.channels, [1, 3, 4]);
  if (data.length !== width * height * channels)
    throw new RangeError(
      expectation(`the length of ${name}.data`, `${width} * ${height} * ${channels}`, data.length),
    );
  return { data, width, height, channels };
}
