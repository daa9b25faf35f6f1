import type { Device, DeviceBuffer, GpuEvent, SharedBuffer, Stream } from 'gpu-streams';
import { callForeign, type ForeignDevice, type ForeignTarget, foreignDevice } from '#foreign';
import { addon } from '#native';
import { limitConcurrency } from '#support';
import { UNCLEARED } from '../../delivery/uncleared.js';
import type { Placed } from './resize-kernel.js';
import { type BackEnd, pixelBytesOf, roomFor } from './sorting.js';

/** A plain JPEG in page-locked memory. */
export interface Jpeg extends Placed {
  /** Where its bytes are in that memory. */
  offset: number;
  size: number;
  /** How many pixels share one sample of colour. */
  shared: number;
}

type Finish = (stream: Stream, pixels: DeviceBuffer<'u8'>, decoded: readonly Jpeg[]) => GpuEvent;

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
const QUEUES = 3;

/** A picture that is decoded this often in one call has been through each of the hardware's buffers. */
const HARDWARE_BUFFERS = 32;

/** What those buffers grow with. */
const DEMANDS: readonly ((jpeg: Jpeg) => number)[] = [
  ({ size }) => size,
  ({ width, height, shared }) => width * height * (1 + 2 / shared),
];

/** The calls to one of nvJPEG's back ends. All loaders of a device share them, and so its streams and working memory. */
export class JpegQueues {
  readonly #device: Device;
  readonly #foreign: ForeignDevice;
  readonly #backEnd: BackEnd;
  readonly #openEngine: () => Promise<number>;
  readonly #idle: Queue[] = [];
  readonly #states: number[] = [];
  readonly #inTurn = limitConcurrency(QUEUES);
  /** For each of the demands, the most that the hardware's buffers have been made to hold. */
  readonly #records = DEMANDS.map(() => 0);
  #loaders = 0;
  #released: Promise<unknown> = Promise.resolve();

  constructor(device: Device, backEnd: BackEnd, openEngine: () => Promise<number>) {
    this.#device = device;
    this.#foreign = foreignDevice('openImages', device);
    this.#backEnd = backEnd;
    this.#openEngine = openEngine;
  }

  /** Counts a loader in. It calls the result once, when none of its calls is under way, and the last to leave frees everything. */
  join(): () => Promise<void> {
    this.#loaders++;
    return async () => {
      if (--this.#loaders === 0) await this.#release();
    };
  }

  /**
   * Decodes pictures, and has `finish` queue what is to be done with their pixels. Resolves with those that nvJPEG has
   * taken, once all of that has ended.
   */
  decode(
    jpegs: readonly Jpeg[],
    bytes: SharedBuffer,
    finish: Finish,
    signal: AbortSignal,
  ): Promise<readonly Jpeg[]> {
    return this.#inTurn(async () => {
      signal.throwIfAborted();
      let end = 0;
      for (const jpeg of jpegs) {
        jpeg.start = end;
        end += pixelBytesOf(jpeg);
      }
      // The hardware writes without waiting for earlier work on the stream, so it gets memory that no work is queued on.
      using pixels = await this.#device.allocAsync('u8', roomFor(end), UNCLEARED);
      const queue = this.#idle.pop() ?? (await this.#createQueue());
      // One picture that nvJPEG refuses fails the whole call, so the call is halved until that one is alone.
      const attempt = async (part: readonly Jpeg[]): Promise<readonly Jpeg[]> => {
        let finished: GpuEvent | undefined;
        try {
          if (this.#backEnd === 'hardware') await this.#growBuffers(queue, part, bytes, pixels);
          if (await this.#call(queue, part, bytes, pixels)) finished = finish(queue.stream, pixels, part);
        } finally {
          await drain(queue.stream);
        }
        if (finished) return finished.then(() => part);
        if (part.length === 1) return [];
        const half = part.length >> 1;
        return [...(await attempt(part.slice(0, half))), ...(await attempt(part.slice(half)))];
      };
      try {
        return await attempt(jpegs);
      } finally {
        this.#idle.push(queue);
      }
    });
  }

  #release(): Promise<unknown> {
    for (const { stream } of this.#idle.splice(0)) stream.close();
    this.#records.fill(0);
    const release = (state: number) => this.#foreign.release(() => addon().releaseJpegState(state));
    for (const state of this.#states.splice(0)) this.#released = this.#released.then(() => release(state));
    return this.#released;
  }

  async #createQueue(): Promise<Queue> {
    const [engine] = await Promise.all([this.#openEngine(), this.#released]);
    const stream = this.#device.createStream({ name: `loader ${this.#backEnd} JPEG`, priority: 'high' });
    // Each of the hardware's calls keeps its turn until its work has ended, so one state serves them all.
    if (this.#backEnd === 'hybrid' || this.#states.length === 0)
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
    for (const [i, demandOf] of DEMANDS.entries()) {
      const largest = jpegs.reduce((a, b) => (demandOf(b) > demandOf(a) ? b : a));
      if (demandOf(largest) <= (this.#records[i] as number)) continue;
      this.#records[i] = demandOf(largest);
      setters.add(largest);
    }
    if (setters.size === 0) return;
    const copies = [...setters].flatMap((jpeg) => Array<Jpeg>(HARDWARE_BUFFERS).fill(jpeg));
    await this.#call(queue, copies, bytes, pixels, true);
  }

  /** Resolves when the call is over, which may be before the device has done its work. A first one loads kernels. */
  #call(
    queue: Queue,
    jpegs: readonly Jpeg[],
    bytes: SharedBuffer,
    pixels: DeviceBuffer,
    isSlow = queue.isNew,
  ): Promise<boolean> {
    queue.isNew = false;
    const start = ({ stream }: ForeignTarget) => {
      const [from, to] = [Number(bytes.pointer), Number(pixels.pointer)];
      const table = new Float64Array(4 * jpegs.length);
      let at = 0;
      for (const jpeg of jpegs) {
        table[at++] = from + jpeg.offset;
        table[at++] = jpeg.size;
        table[at++] = to + jpeg.start;
        table[at++] = 3 * jpeg.width;
      }
      return addon().decodeJpegs(queue.state, stream, table, isSlow);
    };
    const name = `decode JPEGs (${this.#backEnd})`;
    return callForeign(
      queue.stream,
      { name, where: 'stream', reads: [bytes], writes: [pixels], start, discard() {} },
      {},
    );
  }
}

/** Waits without polling, which would take most of a core here. A command that fails reports that itself. */
async function drain(stream: Stream): Promise<void> {
  using reached = stream.record({ timing: false, blockingSync: true });
  await Promise.allSettled([reached]);
  await stream.synchronize().catch(() => {});
}
