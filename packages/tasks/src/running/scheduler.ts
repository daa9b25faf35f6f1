import type { Device, Stream } from 'gpu-streams';
import { isGpuError, onAbort, Queue, Resources, soon } from '#support';

/** A network on one device. */
export interface Replica<Item, Result> {
  readonly device: Device;
  /** How many batches it works on at once, so that one is prepared and another read while a third is computed. */
  readonly streams: number;
  /** Whether so many items, of this size in all and at most, make one batch. A lone item always does. */
  fits(count: number, total: number, largest: number): boolean;
  /** An `Error` in a result's place fails that item's call alone. `buffers` is closed afterwards. */
  run(stream: Stream, items: Item[], buffers: Resources): Promise<(Result | Error)[]>;
}

/** Some items of one call, largest first, so that those of a batch need little padding. */
class Job<Item, Result> {
  readonly order: number[];
  readonly results: Result[];
  /** How many have been put into batches, and how many have no result yet. */
  taken = 0;
  missing: number;
  isOver = false;

  constructor(
    readonly items: readonly Item[],
    readonly sizes: readonly number[],
    readonly resolve: (results: Result[]) => void,
    readonly reject: (error: unknown) => void,
  ) {
    this.order = [...items.keys()].sort((a, b) => (sizes[b] as number) - (sizes[a] as number));
    this.results = new Array(items.length);
    this.missing = items.length;
  }
}

/** The part of a job that is in one batch. */
interface Share<Item, Result> {
  job: Job<Item, Result>;
  indices: number[];
}

interface Worker<Item, Result> {
  replica: Replica<Item, Result>;
  stream: Stream;
}

/**
 * Makes batches from the items of all calls, with no timer, for whichever replica has an idle stream. Calls take turns,
 * so a lone one waits for at most one batch of each other call.
 */
export class Scheduler<Item, Result> {
  readonly #sizeOf: (item: Item) => number;
  readonly #streams: Stream[] = [];
  readonly #idle = new Queue<Worker<Item, Result>>();
  /** The waiting jobs of each call, in the order of their turns. */
  readonly #waiting = new Map<object, Queue<Job<Item, Result>>>();
  readonly #running = new Set<Promise<void>>();
  #isDue = false;

  constructor(replicas: readonly Replica<Item, Result>[], sizeOf: (item: Item) => number) {
    this.#sizeOf = sizeOf;
    for (let turn = 0; replicas.some(({ streams }) => streams > turn); turn++) {
      for (const replica of replicas.filter(({ streams }) => streams > turn)) {
        const stream = replica.device.createStream({ name: 'task' });
        this.#streams.push(stream);
        this.#idle.push({ replica, stream });
      }
    }
  }

  /** Resolves with the results in the order of `items`. The jobs of one `call` start in the order that they come. */
  run(call: object, items: readonly Item[], signal: AbortSignal | undefined): Promise<Result[]> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      if (items.length === 0) return resolve([]);
      const ending =
        <T>(settle: (outcome: T) => void) =>
        (outcome: T) => {
          job.isOver = true;
          stopListening?.();
          settle(outcome);
        };
      const job = new Job<Item, Result>(items, items.map(this.#sizeOf), ending(resolve), ending(reject));
      const stopListening = signal && onAbort(signal, () => job.reject(signal.reason));
      const jobs = this.#waiting.get(call) ?? new Queue();
      this.#waiting.set(call, jobs);
      jobs.push(job);
      // Even on an idle device, the calls of one synchronous loop share a batch.
      if (!this.#isDue) soon(() => this.#startBatches());
      this.#isDue = true;
    });
  }

  /** Waits for the batches that are running. No job may be waiting. */
  async [Symbol.asyncDispose](): Promise<void> {
    while (this.#running.size > 0) await Promise.all(this.#running);
    await Promise.allSettled(this.#streams.map((stream) => stream.close()));
  }

  #startBatches(): void {
    this.#isDue = false;
    while (this.#idle.length > 0) {
      const shares = this.#takeBatch(this.#idle.at(0).replica);
      if (shares.length === 0) return;
      const worker = this.#idle.shift() as Worker<Item, Result>;
      const running = this.#answer(worker, shares).then(() => {
        this.#running.delete(running);
        this.#idle.push(worker);
        this.#startBatches();
      });
      this.#running.add(running);
    }
  }

  #takeBatch(replica: Replica<Item, Result>): Share<Item, Result>[] {
    const shares: Share<Item, Result>[] = [];
    let [count, total, largest] = [0, 0, 0];
    for (const [call, jobs] of this.#waiting) {
      const before = count;
      for (; jobs.length > 0; jobs.shift()) {
        const job = jobs.at(0);
        const indices: number[] = [];
        for (; !job.isOver && job.taken < job.order.length; job.taken++) {
          const index = job.order[job.taken] as number;
          const size = job.sizes[index] as number;
          if (count > 0 && !replica.fits(count + 1, total + size, Math.max(largest, size))) break;
          indices.push(index);
          count++;
          total += size;
          largest = Math.max(largest, size);
        }
        if (indices.length > 0) shares.push({ job, indices });
        if (job.isOver || job.taken === job.order.length) continue;
        // The batch is full. A call that has had a part of it goes to the back.
        if (count > before) this.#waiting.delete(call);
        this.#waiting.set(call, jobs);
        return shares;
      }
      this.#waiting.delete(call);
    }
    return shares;
  }

  /** Never rejects. If a batch of several calls fails, each call's part is tried by itself. */
  async #answer(worker: Worker<Item, Result>, shares: readonly Share<Item, Result>[]): Promise<void> {
    const items = shares.flatMap(({ job, indices }) => indices.map((index) => job.items[index] as Item));
    try {
      using buffers = new Resources();
      deliver(shares, await worker.replica.run(worker.stream, items, buffers));
    } catch (error) {
      // This takes the failures of the batch's other commands, which would otherwise count as unseen.
      await worker.stream.synchronize().catch(() => {});
      const isHopeless =
        shares.length === 1 || isGpuError(error, 'DEVICE_FAULT') || isGpuError(error, 'CLOSED');
      for (const share of shares) {
        if (isHopeless) share.job.reject(error);
        else if (!share.job.isOver) await this.#answer(worker, [share]);
      }
    }
  }
}

function deliver<Item, Result>(
  shares: readonly Share<Item, Result>[],
  results: readonly (Result | Error)[],
): void {
  let at = 0;
  for (const { job, indices } of shares) {
    for (const index of indices) {
      const result = results[at++] as Result | Error;
      if (result instanceof Error) job.reject(result);
      else job.results[index] = result;
    }
    job.missing -= indices.length;
    if (job.missing === 0) job.resolve(job.results);
  }
}
