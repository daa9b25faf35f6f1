import type { Device, DeviceBuffer, GpuEvent, SharedBuffer, Stream } from 'gpu-streams';
import { callForeign, type ForeignDevice, type ForeignTarget, foreignDevice } from '#foreign';
import { addon } from '#native';
import { GpuError, isGpuError, limitConcurrency, UNCLEARED } from '#support';
import { alignUp, poolSizeFor } from '../grouping.js';
import { type Blank, blankJpeg } from './blank-jpeg.js';
import type { EngineName } from './engines.js';

/** A plain JPEG in page-locked memory. */
export interface Jpeg {
  /** Where its bytes are in that memory. */
  at: number;
  size: number;
  width: number;
  height: number;
  /** Where its pixels go in the call's buffer, which the call decides. */
  start: number;
}

export const pixelBytesOf = ({ width, height }: Jpeg) => alignUp(3 * width * height);

/** A stream for one call at a time, and nvJPEG's working memory. */
interface Queue {
  stream: Stream;
  state: number;
  isNew: boolean;
}

/**
 * While the hardware decodes one call, the next is ready and the last is being resized. The hybrid back end needs as
 * many at a time to fill a card.
 */
export const QUEUES = 3;
/** A call with fewer pictures is over so soon that sleeping until its end would take longer. */
const MIN_PICTURES_TO_SLEEP = 16;

/** A picture that is decoded this often in one call has been through each of the hardware's buffers. */
const HARDWARE_BUFFERS = 32;

/** What those buffers grow with. Each holds the widest picture at the height of the tallest, whatever the subsampling. */
const DEMANDS = ['size', 'width', 'height'] as const;

/** The calls to one engine. All decoders of a device share them, and so its streams and working memory. */
export class JpegQueues {
  readonly #device: Device;
  readonly #foreign: ForeignDevice;
  readonly #name: EngineName;
  readonly #openEngine: () => Promise<number>;
  readonly #idle: Queue[] = [];
  readonly #states: number[] = [];
  readonly #inTurn = limitConcurrency(QUEUES);
  /** For each of the demands, the most that the hardware's buffers have been made to hold. */
  readonly #records = DEMANDS.map(() => 0);
  #engine: Promise<number> | undefined;
  #users = 0;
  #released: Promise<unknown> = Promise.resolve();

  constructor(device: Device, name: EngineName, openEngine: () => Promise<number>) {
    this.#device = device;
    this.#foreign = foreignDevice('decode', device);
    this.#name = name;
    this.#openEngine = openEngine;
  }

  /** The engine's id. A failure that may pass, such as a lack of memory, is not kept. */
  engine(): Promise<number> {
    this.#engine ??= this.#openEngine().catch((error) => {
      if (!isGpuError(error, 'UNSUPPORTED')) this.#engine = undefined;
      throw error;
    });
    return this.#engine;
  }

  /** Counts a decoder in. It calls the result once, when none of its calls is under way, and the last to leave frees everything. */
  join(): () => Promise<void> {
    this.#users++;
    return async () => {
      if (--this.#users === 0) await this.#release();
    };
  }

  /**
   * Decodes pictures, and has `finish` queue what is to be done with the pixels of those that nvJPEG has taken. Resolves
   * once all of that has ended.
   */
  decode<Picture extends Jpeg>(
    jpegs: readonly Picture[],
    bytes: SharedBuffer,
    signal: AbortSignal | undefined,
    finish: (stream: Stream, pixels: DeviceBuffer<'u8'>, decoded: readonly Picture[]) => GpuEvent,
  ): Promise<void> {
    return this.#withQueue(async (queue) => {
      signal?.throwIfAborted();
      // One picture that nvJPEG refuses fails the whole call, so the call is halved until that one is alone.
      const attempt = async (part: readonly Picture[]): Promise<void> => {
        if ((await this.#decode(queue, part, bytes, (pixels) => finish(queue.stream, pixels, part))) === 0)
          return;
        // Its status does not tell a bad picture from a failure of its own, but a good picture does.
        if (part.length === 1) return this.#decodeBlanks(queue, [256, 256, [1, 1]], 1);
        await attempt(part.slice(0, part.length >> 1));
        await attempt(part.slice(part.length >> 1));
      };
      await attempt(jpegs);
    });
  }

  /** Decodes `count` pictures that are known to be good, and so rejects with `DRIVER` if nvJPEG does not work. */
  decodeBlanks(blank: Blank, count: number): Promise<void> {
    return this.#withQueue((queue) => this.#decodeBlanks(queue, blank, count));
  }

  async #decodeBlanks(queue: Queue, blank: Blank, count: number): Promise<void> {
    const file = blankJpeg(blank);
    using bytes = await this.#device.allocShared('u8', poolSizeFor(file.length), UNCLEARED);
    await queue.stream.write(bytes.subarray(0, file.length), file, { borrow: true });
    const jpeg = { at: 0, size: file.length, width: blank[0], height: blank[1], start: 0 };
    const status = await this.#decode(
      queue,
      Array.from({ length: count }, () => ({ ...jpeg })),
      bytes,
    );
    if (status === 0) return;
    const message = `nvJPEG's ${this.#name} back end does not work: it fails with status ${status} on a good picture`;
    throw new GpuError('DRIVER', message, { operation: 'nvjpegDecodeBatched' });
  }

  #withQueue(work: (queue: Queue) => Promise<void>): Promise<void> {
    return this.#inTurn(async () => {
      const queue = this.#idle.pop() ?? (await this.#createQueue());
      await work(queue).finally(() => this.#idle.push(queue));
    });
  }

  /** One call, and `finish` if that succeeds. Resolves with nvJPEG's status once their work has ended. */
  async #decode(
    queue: Queue,
    jpegs: readonly Jpeg[],
    bytes: SharedBuffer,
    finish?: (pixels: DeviceBuffer<'u8'>) => GpuEvent,
  ): Promise<number> {
    let end = 0;
    for (const jpeg of jpegs) {
      jpeg.start = end;
      end += pixelBytesOf(jpeg);
    }
    // The hardware writes without waiting for earlier work on the stream, so it gets memory that no work is queued on.
    using pixels = await this.#device.allocAsync('u8', poolSizeFor(end), UNCLEARED);
    let finished: GpuEvent | undefined;
    let status: number;
    try {
      if (this.#name === 'hardware') await this.#growBuffers(queue, jpegs, bytes, pixels);
      status = await this.#call(queue, jpegs, bytes, pixels);
      if (status === 0) finished = finish?.(pixels);
    } finally {
      await drain(queue.stream, jpegs.length >= MIN_PICTURES_TO_SLEEP);
    }
    await finished;
    return status;
  }

  #release(): Promise<unknown> {
    for (const { stream } of this.#idle.splice(0)) stream.close();
    this.#records.fill(0);
    const release = (state: number) => this.#foreign.release(() => addon().releaseJpegState(state));
    for (const state of this.#states.splice(0)) this.#released = this.#released.then(() => release(state));
    return this.#released;
  }

  async #createQueue(): Promise<Queue> {
    const [engine] = await Promise.all([this.engine(), this.#released]);
    const stream = this.#device.createStream({ name: `${this.#name} JPEG`, priority: 'high' });
    // Each of the hardware's calls keeps its turn until its work has ended, so one state serves them all.
    if (this.#name === 'hybrid' || this.#states.length === 0)
      this.#states.push(addon().createJpegState(engine));
    return { stream, state: this.#states.at(-1) as number, isNew: true };
  }

  /**
   * The hardware back end frees a buffer whenever a picture outgrows it, and not through our allocator. That waits for all
   * kernels, and blocks every launch meanwhile. So a picture that sets a record first grows them all, with the gates shut.
   */
  async #growBuffers(
    queue: Queue,
    jpegs: readonly Jpeg[],
    bytes: SharedBuffer,
    pixels: DeviceBuffer,
  ): Promise<void> {
    const setters = new Set<Jpeg>();
    for (const [i, demand] of DEMANDS.entries()) {
      const largest = jpegs.reduce((a, b) => (b[demand] > a[demand] ? b : a));
      if (largest[demand] <= (this.#records[i] as number)) continue;
      this.#records[i] = largest[demand];
      setters.add(largest);
    }
    if (setters.size === 0) return;
    const copies = [...setters].flatMap((jpeg) => Array<Jpeg>(HARDWARE_BUFFERS).fill(jpeg));
    await this.#call(queue, copies, bytes, pixels, true);
  }

  /** Resolves with nvJPEG's status when the call is over, which may be before the device has done its work. A first one loads kernels. */
  #call(
    queue: Queue,
    jpegs: readonly Jpeg[],
    bytes: SharedBuffer,
    pixels: DeviceBuffer,
    isSlow = queue.isNew,
  ): Promise<number> {
    queue.isNew = false;
    const start = ({ stream, stayAwakeFor }: ForeignTarget) => {
      const [from, to] = [Number(bytes.pointer), Number(pixels.pointer)];
      const table = new Float64Array(4 * jpegs.length);
      let at = 0;
      for (const jpeg of jpegs) {
        table[at++] = from + jpeg.at;
        table[at++] = jpeg.size;
        table[at++] = to + jpeg.start;
        table[at++] = 3 * jpeg.width;
      }
      const decoding = addon().decodeJpegs(queue.state, stream, table, isSlow);
      if (jpegs.length < MIN_PICTURES_TO_SLEEP) stayAwakeFor(decoding);
      return decoding;
    };
    const name = `decode JPEGs (${this.#name})`;
    return callForeign(
      queue.stream,
      { name, where: 'stream', reads: [bytes], writes: [pixels], start, discard() {} },
      {},
    );
  }
}

/** A command that fails reports that itself. With `sleeps` there is no polling, which would take most of a core. */
async function drain(stream: Stream, sleeps: boolean): Promise<void> {
  if (sleeps) {
    using reached = stream.record({ timing: false, blockingSync: true });
    await Promise.allSettled([reached]);
  }
  await stream.synchronize().catch(() => {});
}
