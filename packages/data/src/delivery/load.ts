import type { DeviceBuffer } from 'gpu-streams';
import { abortable } from '#support';
import type { LoaderStage, Meter } from './stats.js';

/**
 * One slot of the prefetch ring: the memory of a few consecutive batches, from the start of their reading until
 * the last is released. The memory comes from the device's pool, and a load takes its share only once the load
 * that it replaces has gone idle, which is what holds back a consumer that never awaits its kernels.
 */
export class Load {
  /** Aborts when the epoch ends. */
  readonly signal: AbortSignal;
  /** How many loads exist at a time. */
  readonly ringDepth: number;
  readonly #vacancy: Promise<void> | undefined;
  readonly #meter: Meter;
  readonly #buffers: DeviceBuffer[] = [];
  #holders = 1;
  #stage: LoaderStage = 'reading';
  #stageStart: ReturnType<Meter['clocks']>;

  constructor(vacancy: Promise<void> | undefined, ringDepth: number, signal: AbortSignal, meter: Meter) {
    this.#vacancy = vacancy;
    this.ringDepth = ringDepth;
    this.signal = signal;
    this.#meter = meter;
    this.#stageStart = meter.clocks();
  }

  /**
   * Books the time since the last call to the stage that it entered. Time for which the consumer or the source held
   * the event loop is booked to that one, since no load can go on meanwhile.
   */
  enter(stage: LoaderStage): void {
    const { milliseconds } = this.#meter;
    const [start, end] = [this.#stageStart, this.#meter.clocks()];
    const consumer = Math.max(end.consumer - start.consumer, 0);
    const source = end.source - start.source;
    milliseconds.consumer += consumer;
    milliseconds.reading += source;
    milliseconds[this.#stage] += Math.max(end.wall - start.wall - consumer - source, 0);
    this.#stage = stage;
    this.#stageStart = end;
  }

  /** Resolves when this load may take device memory and start copying. */
  async admitted(): Promise<void> {
    this.enter('consumer');
    await abortable(Promise.resolve(this.#vacancy), this.signal);
    this.enter('copying');
  }

  /** Closes `buffer` with the load. */
  own<Buffer extends DeviceBuffer>(buffer: Buffer): Buffer {
    this.#buffers.push(buffer);
    return buffer;
  }

  /** Resolves when the work queued so far on this slot of the ring has ended, whether or not it failed. */
  whenIdle(): Promise<void> {
    return Promise.allSettled([this.#vacancy, ...this.#buffers.map((buffer) => buffer.whenIdle())]).then(
      () => {},
    );
  }

  hold(): void {
    this.#holders++;
  }

  /** Gives up the ring's own hold. */
  vacate(): void {
    const meter = this.#meter;
    meter.retainedLoads++;
    this.release();
    meter.mostRetainedLoads = Math.max(meter.mostRetainedLoads, meter.retainedLoads);
  }

  release(): void {
    if (--this.#holders > 0) return;
    this.#meter.retainedLoads--;
    for (const buffer of this.#buffers.splice(0)) buffer.close();
  }
}
