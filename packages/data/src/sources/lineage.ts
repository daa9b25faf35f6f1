import type { EpochId } from '../order/position.js';
import type { AnyFields } from '../storage/fields.js';
import type { Dataset } from './dataset.js';

/** How a data set is to be split. */
export interface Dealing {
  /** The samples of each part. They add up to the data set's length. */
  counts: readonly number[];
  seed: number;
  shuffle: boolean;
}

/** What a data set must know of how it was made, beyond which row each of its samples is. */
export interface Lineage {
  /** The most places apart that two samples may be and share a token. Only windows do. */
  readonly overlap: number;
  /** For a `concat`, the data sets that it joins. */
  readonly joined?: readonly Dataset<AnyFields>[];
  /** Whether its samples differ from epoch to epoch, as those of a `mix` may. */
  readonly varies?: boolean;
  /** Its samples in an epoch, or undefined if they are those that `get` gives. */
  readonly inEpoch?: ((id: EpochId) => Dataset<AnyFields> | undefined) | undefined;
  /** Splits it by splitting what it is made of, where dealing out its indices could put one sample into two parts. */
  readonly split?: ((dealing: Dealing) => Dataset<AnyFields>[]) | undefined;
}

export const PLAIN: Lineage = { overlap: 0 };

/** The {@link Lineage.overlap} of windows of `length` that start every `stride`. */
export function overlapOf(length: number, stride: number): number {
  return Math.ceil(length / stride) - 1;
}
