import { GpuError, isObject, now, onAbort } from '#support';
import { type AnyIterable, isThenable, iteratorOf } from '../../order/deal.js';
import type { Tally } from '../source.js';

type Step = IteratorResult<unknown>;

// These go by their methods, so that the streams of other libraries and realms count too.
function isNodeStream(source: unknown): source is { destroy(): void } {
  return isObject(source) && typeof source.pipe === 'function' && typeof source.destroy === 'function';
}

function isWebStream(source: unknown): source is ReadableStream {
  return isObject(source) && typeof source.getReader === 'function';
}

function usedUp(evidence: string): GpuError {
  const remedy = 'for more epochs, pass an object whose [Symbol.asyncIterator]() starts afresh';
  return new GpuError('CLOSED', `The source ${evidence}; ${remedy}`);
}

/** Starts each epoch's pass over a user's iterable. One that can be read only once never gives an empty second pass. */
export class Passes {
  readonly #source: AnyIterable<unknown>;
  readonly #tally: Tally;
  #isUsedUp = false;
  #hasGivenAny = false;

  constructor(source: AnyIterable<unknown>, tally: Tally) {
    this.#source = source;
    this.#tally = tally;
  }

  /** A stream is closed when `signal` aborts, even while it is stalled. */
  begin(signal: AbortSignal): Iterable<unknown> {
    const source = this.#source;
    if (this.#isUsedUp) throw usedUp('is an iterator or a stream that an earlier epoch used up');
    this.#isUsedUp = 'next' in source || isNodeStream(source) || isWebStream(source);
    const iterator = open(source, signal);
    let isFirst = true;
    const checkFirst = (step: Step) => {
      // A wrapper can hide a stream, as a generator function that reads one does.
      if (step.done && this.#hasGivenAny) throw usedUp('is empty, although an earlier epoch had samples');
      this.#hasGivenAny ||= !step.done;
      return step;
    };
    const next = () => {
      const start = now();
      const step = iterator.next();
      this.#tally.sourceMilliseconds += now() - start;
      if (!isFirst) return step;
      isFirst = false;
      return isThenable(step) ? Promise.resolve(step as Promise<Step>).then(checkFirst) : checkFirst(step);
    };
    return { [Symbol.iterator]: () => ({ next, return: () => iterator.return?.() }) as Iterator<unknown> };
  }
}

/** A stream's own iterator puts off `return` until a pending read has ended, which it may never do. */
function open(source: AnyIterable<unknown>, signal: AbortSignal): Iterator<unknown> | AsyncIterator<unknown> {
  if (isWebStream(source)) {
    const reader = source.getReader();
    onAbort(signal, () => {
      reader.cancel().catch(() => {});
      reader.releaseLock();
    });
    return { next: () => reader.read() as Promise<Step> };
  }
  if (isNodeStream(source)) onAbort(signal, () => source.destroy());
  return iteratorOf(source);
}
