import type { Device, DeviceBuffer, GpuEvent, SharedBuffer, Stream } from 'gpu-streams';
import { callForeign, type ForeignDevice, type ForeignTarget, foreignDevice } from '#foreign';
import { addon } from '#native';
import { limitConcurrency } from '#support';
import type { BackEnd, Engines } from './engines.js';
import type { Placed } from './resize-kernel.js';
import { pixelBytesOf, roomFor } from './sorting.js';

/** A plain JPEG in page-locked memory. */
export interface Jpeg extends Placed {
  /** Where its bytes are in that memory. */
  offset: number;
  size: number;
}

type Finish = (stream: Stream, pixels: DeviceBuffer<'u8'>, decoded: readonly Jpeg[]) => GpuEvent;

/** A stream, and nvJPEG's working memory for the one call that is on it. */
interface Queue {
  stream: Stream;
  state: number;
  /** The largest call so far, in pictures, bytes, and pixels of one picture. */
  records: number[];
}

/** While the hardware decodes one call, the next is ready and the last is being resized. The hybrid back end needs several at a time to fill a card. */
const QUEUES = { hardware: Number(process.env.TUNE_HW ?? 3), hybrid: 3 };

/** The calls to one of nvJPEG's back ends. */
export class JpegQueues {
  readonly #device: Device;
  readonly #foreign: ForeignDevice;
  readonly #engines: Engines;
  readonly #backEnd: BackEnd;
  readonly #idle: Queue[] = [];
  readonly #inTurn: ReturnType<typeof limitConcurrency>;

  constructor(device: Device, engines: Engines, backEnd: BackEnd) {
    this.#device = device;
    this.#foreign = foreignDevice('openImages', device);
    this.#engines = engines;
    this.#backEnd = backEnd;
    this.#inTurn = limitConcurrency(QUEUES[backEnd]);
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
      using pixels = await this.#device.allocAsync('u8', roomFor(end));
      const queue = this.#idle.pop() ?? (await this.#createQueue());
      // One picture that nvJPEG refuses fails the whole call, so the call is halved until that one is alone.
      const attempt = async (part: readonly Jpeg[]): Promise<readonly Jpeg[]> => {
        let finished: GpuEvent | undefined;
        try {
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

  /** Only once no call is under way. */
  async close(): Promise<void> {
    for (const { stream, state } of this.#idle.splice(0)) {
      stream.close();
      await this.#foreign.release(() => addon().releaseJpegState(state));
    }
  }

  async #createQueue(): Promise<Queue> {
    const engine = await this.#engines.open(this.#backEnd);
    const stream = this.#device.createStream({
      name: `loader ${this.#backEnd} JPEG`,
      priority: this.#backEnd === 'hybrid' && process.env.TUNE_LOW ? 'normal' : 'high',
    });
    return { stream, state: addon().createJpegState(engine), records: [0, 0, 0] };
  }

  /** Resolves when the call is over, which may be before the device has done its work. */
  #call(queue: Queue, jpegs: readonly Jpeg[], bytes: SharedBuffer, pixels: DeviceBuffer): Promise<boolean> {
    // The hybrid back end takes all of its memory through our allocator, which shuts the gates itself.
    const isFirst = queue.records[0] === 0;
    const isSlow = setsRecord(queue, jpegs) && (isFirst || this.#backEnd === 'hardware');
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
      { name, where: 'stream', load: process.env.TUNE_LOAD ? Number(process.env.TUNE_LOAD) : undefined, reads: [bytes], writes: [pixels], start, discard() {} },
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

/** A call that is larger than all before it may load kernels or replace buffers. */
function setsRecord({ records }: Queue, jpegs: readonly Jpeg[]): boolean {
  let bytes = 0;
  let pixels = 0;
  for (const { size, width, height } of jpegs) {
    bytes += size;
    pixels = Math.max(pixels, width * height);
  }
  const sizes = [jpegs.length, bytes, pixels];
  const isRecord = sizes.some((size, i) => size > (records[i] as number));
  for (const [i, size] of sizes.entries()) records[i] = Math.max(records[i] as number, size);
  return isRecord;
}
