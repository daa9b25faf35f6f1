import { abortable, GpuError, isObject, messageOf } from '#support';
import type { SourceStats } from '../source.js';
import type { Failure } from './draft.js';

/** What becomes of a sample that fails. A function skips it, unless the function throws. */
export type OnError = 'throw' | 'skip' | ((error: unknown, index: number) => unknown);

/** Carries a sample's error to its batch's turn. Batches that are loaded ahead may fail with the same object. */
export class SampleError {
  readonly #error: unknown;
  readonly #index: number;

  constructor(error: unknown, index: number) {
    this.#error = error;
    this.#index = index;
  }

  /** The user's own error, so that they can tell it by its identity and class, with the index added. */
  unwrap(): unknown {
    if (isObject(this.#error)) Reflect.set(this.#error, 'sampleIndex', this.#index);
    return this.#error;
  }
}

/** Applies the option `onError`, and sees to it that `'skip'` never hides a source that does not work at all. */
export class Skipper {
  readonly #onError: OnError;
  readonly #stats: SourceStats;
  #hasKeptAny = false;
  #hasWarned = false;
  #firstSkipped: (Failure & { index: number }) | undefined;

  constructor(onError: OnError, stats: SourceStats) {
    this.#onError = onError;
    this.#stats = stats;
  }

  /** Returns if the sample is to be left out. */
  async skip(failure: Failure, index: number, signal: AbortSignal): Promise<void> {
    const onError = this.#onError;
    const { error, isMisfit } = failure;
    if (onError === 'throw') throw new SampleError(error, index);
    if (onError !== 'skip') {
      await abortable(Promise.resolve(onError(new SampleError(error, index).unwrap(), index)), signal);
    } else {
      this.#firstSkipped ??= { ...failure, index };
      if (isMisfit) this.#warn(`onError: 'skip' leaves out a sample that does not fit. ${messageOf(error)}`);
    }
    this.#stats.skipped++;
  }

  noteKept(): void {
    this.#hasKeptAny = true;
  }

  /**
   * Throws at the end of an epoch if every sample so far has been skipped. Where the loader has seen only a part of
   * the source, that part may be all that is broken, so there it only warns.
   */
  checkEpoch(isWhole: boolean, isSharded: boolean): void {
    if (this.#hasKeptAny || !this.#firstSkipped) return;
    const { error, index, isMisfit } = this.#firstSkipped;
    const message = `onError: 'skip' left out every sample. Sample ${index} failed with: ${messageOf(error)}`;
    if (isWhole && (isMisfit || !isSharded)) throw new GpuError('BAD_DATA', message, { cause: error });
    this.#warn(message);
  }

  #warn(message: string): void {
    if (this.#hasWarned) return;
    this.#hasWarned = true;
    process.emitWarning(message, { type: 'GpuStreamsWarning', code: 'GPU_STREAMS_SKIPPED_SAMPLE' });
  }
}
