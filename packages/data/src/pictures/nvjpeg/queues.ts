import type { Device, DeviceBuffer, SharedBuffer, Stream } from 'gpu-streams';
import { enqueueForeign, type ForeignDevice, foreignDevice } from '#foreign';
import { addon } from '#native';
import { limitConcurrency } from '#support';
import type { BackEnd, Engines } from './engines.js';
import type { Placed } from './resize-kernel.js';

/** A plain JPEG in page-locked memory. */
export interface Jpeg extends Placed {
  /** Where its bytes are in that memory. */
  offset: number;
  size: number;
}

/** A stream, and nvJPEG's working memory for the one call that is on it. */
interface Queue {
  stream: Stream;
  state: number;
  /** The largest call so far, in pictures, bytes, and pixels of one picture. */
  records: number[];
}

/** A second call is ready when the hardware ends one. The hybrid back end needs several at a time to fill a card. */
const QUEUES = { hardware: Number(process.env.TUNE_HW ?? 2), hybrid: 3 };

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

  /** Resolves with the pictures that nvJPEG has taken, once they are in `pixels`. */
  decode(
    jpegs: readonly Jpeg[],
    bytes: SharedBuffer,
    pixels: DeviceBuffer,
    signal: AbortSignal,
  ): Promise<readonly Jpeg[]> {
    return this.#inTurn(async () => {
      const queue = this.#idle.pop() ?? (await this.#createQueue());
      // One picture that nvJPEG refuses fails the whole call, so the call is halved until that one is alone.
      const attempt = async (part: readonly Jpeg[]): Promise<readonly Jpeg[]> => {
        signal.throwIfAborted();
        if (await this.#call(queue, part, bytes, pixels)) return part;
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
    const stream = this.#device.createStream({ name: `loader ${this.#backEnd} JPEG`, priority: 'high' });
    return { stream, state: addon().createJpegState(engine), records: [0, 0, 0] };
  }

  async #call(
    queue: Queue,
    jpegs: readonly Jpeg[],
    bytes: SharedBuffer,
    pixels: DeviceBuffer,
  ): Promise<boolean> {
    let isDecoded = false;
    await enqueueForeign(queue.stream, {
      name: `decode ${jpegs.length} JPEGs`,
      where: 'stream',
      reads: [bytes],
      writes: [pixels],
      async start({ stream }) {
        const [from, to] = [Number(bytes.pointer), Number(pixels.pointer)];
        const table = new Float64Array(4 * jpegs.length);
        for (const [i, { offset, size, start, width }] of jpegs.entries()) {
          table[4 * i] = from + offset;
          table[4 * i + 1] = size;
          table[4 * i + 2] = to + start;
          table[4 * i + 3] = 3 * width;
        }
        isDecoded = await addon().decodeJpegs(queue.state, stream, table, setsRecord(queue, jpegs));
      },
    });
    return isDecoded;
  }
}

/** A call that is clearly larger than all before it loads kernels or replaces buffers, behind the back of our allocator. */
function setsRecord({ records }: Queue, jpegs: readonly Jpeg[]): boolean {
  let bytes = 0;
  let pixels = 0;
  for (const { size, width, height } of jpegs) {
    bytes += size;
    pixels = Math.max(pixels, width * height);
  }
  const sizes = [jpegs.length, bytes, pixels];
  const isRecord = sizes.some((size, i) => size > 1.25 * (records[i] as number));
  if (isRecord) for (const [i, size] of sizes.entries()) records[i] = Math.max(records[i] as number, size);
  return isRecord;
}
