// Cuts a long input into windows, works on a few at once, and gives their results in order.

import {
  type AnyIterable,
  abortable,
  isThenable,
  onAbort,
  openSource,
  pace,
  Queue,
  setImmediate,
} from '#support';

export interface Windowing<Item, Result> {
  /** Checks an item, and gives its share of a window's 1. */
  weigh(item: unknown, index: number): number;
  /** How many windows may be under way or waiting to be taken. */
  depth: number;
  work(window: Item[], first: number, signal: AbortSignal): Promise<Result[]>;
}

/** An error of the source, or a bad item, comes after the results of the items before it. */
export async function* inWindows<Item, Result>(
  items: AnyIterable<Item>,
  windowing: Windowing<Item, Result>,
  signal: AbortSignal | undefined,
): AsyncGenerator<Result[], void, undefined> {
  signal?.throwIfAborted();
  const reader = new Reader(items, windowing);
  const stopListening = signal && onAbort(signal, () => reader.stop(signal.reason));
  try {
    for (let results = await reader.next(); results; results = await reader.next()) yield results;
  } finally {
    stopListening?.();
    reader.stop(undefined);
  }
}

class Reader<Item, Result> {
  readonly #source: ReturnType<typeof openSource<Item>>;
  readonly #windowing: Windowing<Item, Result>;
  readonly #stopped = new AbortController();
  readonly #started = new Queue<Promise<Result[]>>();
  #open: Item[] = [];
  #weight = 0;
  #count = 0;
  #isSourceOpen = true;
  #end: { error?: unknown } | undefined;
  /** Whether the source has had a turn of the event loop to add to the open window. */
  #isStalled = false;
  #isWatching = false;
  #change = changeSignal();

  constructor(items: AnyIterable<Item>, windowing: Windowing<Item, Result>) {
    this.#source = openSource(items);
    this.#windowing = windowing;
    this.#readAll().then(
      () => this.#finish({}),
      (error) => this.#finish({ error }),
    );
  }

  /** The next window's results, or undefined after the last. */
  async next(): Promise<Result[] | undefined> {
    const { signal } = this.#stopped;
    while (this.#started.length === 0) {
      signal.throwIfAborted();
      // A source that is slow, or that waits for our results, must not have its items kept for a full window.
      if (this.#open.length > 0 && this.#isStalled) this.#start();
      else if (!this.#end) await this.#change.promise;
      else if ('error' in this.#end) throw this.#end.error;
      else return undefined;
    }
    const results = await abortable(this.#started.at(0), signal);
    this.#started.shift();
    this.#notify();
    return results;
  }

  stop(reason: unknown): void {
    this.#stopped.abort(reason);
    this.#notify();
    if (this.#isSourceOpen) (async () => this.#source.close())().catch(() => {});
    this.#isSourceOpen = false;
  }

  async #readAll(): Promise<void> {
    const { signal } = this.#stopped;
    while (!signal.aborted) {
      let step = this.#source.next();
      if (isThenable(step)) {
        this.#watchForStall();
        step = await step;
      }
      if (step.done) {
        this.#isSourceOpen = false;
        return;
      }
      this.#weight += this.#windowing.weigh(step.value, this.#count + this.#open.length);
      this.#open.push(step.value);
      if (this.#weight < 1) continue;
      while (this.#started.length >= this.#windowing.depth && !signal.aborted) await this.#change.promise;
      if (this.#open.length > 0 && !signal.aborted) this.#start();
      await pace();
    }
  }

  #watchForStall(): void {
    if (this.#isWatching || this.#isStalled || this.#open.length === 0) return;
    this.#isWatching = true;
    setImmediate(() => {
      this.#isWatching = false;
      this.#isStalled = this.#open.length > 0;
      this.#notify();
    });
  }

  #start(): void {
    const results = this.#windowing.work(this.#open, this.#count, this.#stopped.signal);
    results.catch(() => {});
    this.#started.push(results);
    this.#count += this.#open.length;
    this.#open = [];
    this.#weight = 0;
    this.#isStalled = false;
    this.#notify();
  }

  #finish(end: { error?: unknown }): void {
    this.#end = end;
    if (this.#open.length > 0 && !this.#stopped.signal.aborted) this.#start();
    this.#notify();
  }

  #notify(): void {
    this.#change.resolve();
    this.#change = changeSignal();
  }
}

function changeSignal(): { promise: Promise<void>; resolve(): void } {
  let resolve = () => {};
  const promise = new Promise<void>((settle) => {
    resolve = settle;
  });
  return { promise, resolve };
}
