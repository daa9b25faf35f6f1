import {
  type AnyIterable,
  GpuError,
  type ItemSource,
  isNodeStream,
  isThenable,
  isWebStream,
  now,
  openSource,
} from '#support';
import type { SourceStats } from '../source.js';

type Step = IteratorResult<unknown>;

function usedUp(evidence: string): GpuError {
  const remedy = 'For more epochs, pass an object whose [Symbol.asyncIterator]() starts afresh';
  return new GpuError('CLOSED', `The source ${evidence}`, { remedy });
}

/** Starts each epoch's pass over a user's iterable. One that can be read only once never gives an empty second pass. */
export class Passes {
  readonly #source: AnyIterable<unknown>;
  readonly #stats: SourceStats;
  #isUsedUp = false;
  #hasGivenAny = false;

  constructor(source: AnyIterable<unknown>, stats: SourceStats) {
    this.#source = source;
    this.#stats = stats;
  }

  begin(): ItemSource<unknown> {
    const source = this.#source;
    if (this.#isUsedUp) throw usedUp('is an iterator or a stream that an earlier epoch used up');
    this.#isUsedUp = 'next' in source || isNodeStream(source) || isWebStream(source);
    const iterator = openSource(source);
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
      this.#stats.sourceMilliseconds += now() - start;
      if (!isFirst) return step;
      isFirst = false;
      return isThenable(step) ? Promise.resolve(step as Promise<Step>).then(checkFirst) : checkFirst(step);
    };
    return { next, close: iterator.close };
  }
}
