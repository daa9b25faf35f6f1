import {
  type AbortOptions,
  type AnyIterable,
  abortable,
  closedError,
  InFlight,
  isIterable,
  type Parts,
  pace,
  signalOf,
  wrongType,
} from '#support';
import type { Scheduler } from './scheduler.js';
import { inWindows } from './windows.js';

/** What is particular to one call of a task. */
export interface Call<Input, Item> {
  /** The method and its parameter, as errors name them. */
  names: readonly [operation: string, parameter: string];
  /** Checks an input, and gives its share of a window's 1. */
  weigh(input: unknown, name: () => string): number;
  /** `first` is the place of the first of these among the call's inputs. */
  prepare(inputs: Input[], first: number): Promise<Item[]>;
  signal: AbortSignal | undefined;
}

/** What every task does alike: it takes calls of any length through preparation and the scheduler, until it is closed. */
export class Service<Item, Result> {
  readonly #noun: string;
  readonly #scheduler: Scheduler<Item, Result>;
  readonly #depth: number;
  readonly #parts: Parts;
  readonly #detach: (result: Result) => Result;
  readonly #calls = new InFlight();
  #closing: Promise<void> | undefined;

  /** `depth` is how many windows of one call are under way at once. `detach` makes a result the caller's own as it is given. */
  constructor(
    noun: string,
    scheduler: Scheduler<Item, Result>,
    depth: number,
    parts: Parts,
    detach = (result: Result) => result,
  ) {
    this.#detach = detach;
    this.#noun = noun;
    this.#scheduler = scheduler;
    this.#depth = depth;
    this.#parts = parts;
  }

  get closed(): boolean {
    return this.#closing !== undefined;
  }

  /** The results of an array, which is checked and copied first. Closing waits for it. */
  async all<Input>(inputs: unknown, call: Call<Input, Item>): Promise<Result[]> {
    const [operation, parameter] = call.names;
    if (!Array.isArray(inputs)) throw wrongType(parameter, 'an array', inputs);
    if (this.closed) throw closedError(this.#noun, operation);
    call.signal?.throwIfAborted();
    const copy = [...inputs] as Input[];
    let weight = 0;
    for (let index = 0; index < copy.length && weight <= 1; index++)
      weight += call.weigh(copy[index], () => `${parameter}[${index}]`);
    const results =
      weight <= 1
        ? this.#work(call, copy, 0, call.signal).then((all) => all.map(this.#detach))
        : this.#collect(copy, call);
    return abortable(this.#calls.add(results), call.signal);
  }

  /** The results of any iterable, in order. Closing waits for the windows that have started, and then ends it with `CLOSED`. */
  each<Input>(inputs: unknown, call: Call<Input, Item>): AsyncGenerator<Result, void, undefined> {
    const [operation, parameter] = call.names;
    if (!isIterable(inputs)) throw wrongType(parameter, 'an iterable or an async iterable', inputs);
    const assertOpen = () => {
      if (this.closed) throw closedError(this.#noun, operation);
    };
    assertOpen();
    return flatten(this.#windows(inputs as AnyIterable<Input>, call, assertOpen), this.#detach, call.signal);
  }

  async close(options: AbortOptions | undefined): Promise<void> {
    const signal = signalOf('close', options);
    this.#closing ??= this.#calls.ended().then(() => this.#parts[Symbol.asyncDispose]());
    await abortable(this.#closing, signal);
  }

  async #work<Input>(
    call: Call<Input, Item>,
    inputs: Input[],
    first: number,
    signal: AbortSignal | undefined,
  ): Promise<Result[]> {
    return this.#scheduler.run(call, await call.prepare(inputs, first), signal);
  }

  async #collect<Input>(inputs: Input[], call: Call<Input, Item>): Promise<Result[]> {
    const results: Result[] = [];
    for await (const window of this.#windows(inputs, call, () => {}))
      results.push(...window.map(this.#detach));
    return results;
  }

  #windows<Input>(inputs: AnyIterable<Input>, call: Call<Input, Item>, beforeEach: () => void) {
    const work = async (window: Input[], first: number, signal: AbortSignal) => {
      beforeEach();
      return this.#calls.add(this.#work(call, window, first, signal));
    };
    const weigh = (input: unknown, index: number) => call.weigh(input, () => `${call.names[1]}[${index}]`);
    return inWindows(inputs, { depth: this.#depth, weigh, work }, call.signal);
  }
}

async function* flatten<Result>(
  windows: AsyncIterable<Result[]>,
  detach: (result: Result) => Result,
  signal: AbortSignal | undefined,
): AsyncGenerator<Result, void, undefined> {
  for await (const window of windows) {
    for (let at = 0; at < window.length; at++) {
      if (at % 32 === 0) await pace();
      signal?.throwIfAborted();
      yield detach(window[at] as Result);
    }
  }
}
