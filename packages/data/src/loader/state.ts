import { checkInteger, isObject, show, wrongType } from '#support';
import type { Position } from '../order/position.js';
import type { Settings } from './settings.js';

/** Where a loader stands, as plain JSON. It is the same on every rank, so one rank can save it for all. */
export interface LoaderState {
  version: 1;
  epoch: number;
  /** The batches of that epoch that have been handed out. */
  batch: number;
  /** A digest of the source's length and fields, and of some of a data set's rows. */
  dataset: string;
  shuffle: boolean;
  seed: number;
  /** 0 with a `batchSampler`. */
  batchSize: number;
  lastBatch: 'keep' | 'drop' | 'pad';
  world: number;
  uneven: 'pad' | 'drop';
}

/** @internal */
export function describeState(position: Position, dataset: string, settings: Settings): LoaderState {
  const { shuffle, seed, batchSize, lastBatch, shard } = settings;
  return {
    version: 1,
    ...position,
    dataset,
    shuffle,
    seed,
    batchSize,
    lastBatch,
    world: shard.world,
    uneven: shard.uneven,
  };
}

/** @internal The position in `saved`, which must agree with `own` in all else, or the rest would not be the same. */
export function positionOf(saved: LoaderState, own: LoaderState, batches: number | undefined): Position {
  if (!isObject(saved)) throw wrongType('state', 'what state() returned', saved);
  for (const [key, value] of Object.entries(own)) {
    if (key === 'epoch' || key === 'batch' || saved[key] === value) continue;
    throw new RangeError(
      key === 'dataset'
        ? 'The state is of another data set'
        : `The state has ${key} ${show(saved[key])}, but this loader has ${show(value)}`,
    );
  }
  return {
    epoch: checkInteger('state.epoch', saved.epoch, 0),
    batch: checkInteger('state.batch', saved.batch, 0, batches),
  };
}
