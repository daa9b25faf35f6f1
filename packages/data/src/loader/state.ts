import { checkChoice, checkInteger, isObject, show, wrongType } from '#support';
import { knownSamplers } from '../order/known-samplers.js';
import { type Batching, Order, shardIn } from '../order/order.js';
import type { Position } from '../order/position.js';
import { UNEVEN, type Uneven } from '../order/shard.js';
import type { Source } from '../sources/source.js';
import type { Settings } from './settings.js';

/** Where a loader stands, as plain JSON. It is the same on every rank, so one rank can save it for all. */
export interface LoaderState {
  /** 3, or until the end of its epoch that of a restored state of version 1 or 2. */
  version: 1 | 2 | 3;
  /** The epoch to go on with, from 0. */
  epoch: number;
  /** The index of the next batch of that epoch. */
  batch: number;
  /** A digest of the source's length and fields, and of some of a data set's rows. */
  dataset: string;
  /** The option `shuffle`. */
  shuffle: boolean;
  /** The seed of the order, given or drawn. */
  seed: number;
  /** 0 with a `batchSampler`. */
  batchSize: number;
  /** The option `lastBatch`. */
  lastBatch: 'keep' | 'drop' | 'pad';
  /** The number of ranks. */
  world: number;
  /** The shard's `uneven`. */
  uneven: Uneven;
  /** In an epoch that was resharded, how much of its order had been used up by then. */
  offset?: number;
  /** A digest of the option `weights`. */
  weights?: string;
  /** The option `shuffleBuffer`. */
  shuffleBuffer?: number;
  /** A digest of the arguments of `bucketByLength`, if that made the `batchSampler`. */
  batchSampler?: string;
}

/** The options of `loader.restore`. */
export interface RestoreOptions {
  /**
   * Accepts a state that was saved with another `world`, `batchSize`, `lastBatch` or `uneven`, and deals the rest of
   * its epoch out anew. Not for iterables. @default false
   */
  reshard?: boolean;
}

/** These decide an epoch's order. */
const ORDER_KEYS = ['dataset', 'shuffle', 'seed', 'weights', 'shuffleBuffer', 'batchSampler'] as const;
/** These decide how it falls into batches. */
const BATCHING_KEYS = ['batchSize', 'lastBatch', 'world', 'uneven'] as const;

/** Version 2 added the optional fields, which a reader of version 1 would overlook. */
function legacyVersionOf({ offset, weights, shuffleBuffer, batchSampler }: Partial<LoaderState>): 1 | 2 {
  return [offset, weights, shuffleBuffer, batchSampler].some((value) => value !== undefined) ? 2 : 1;
}

/** @internal */
export function describeState(position: Position, { outline }: Source, settings: Settings): LoaderState {
  const { epoch, legacy, batch, offset } = position;
  const { shuffle, seed, batchSize, lastBatch, shard, shuffleBuffer } = settings;
  const weights = outline.weightsDigest;
  const batchSampler = settings.batchSampler && knownSamplers.get(settings.batchSampler)?.digest;
  const optional = {
    ...(offset > 0 && { offset }),
    ...(weights && { weights }),
    ...(shuffleBuffer && { shuffleBuffer }),
    ...(batchSampler && { batchSampler }),
  };
  return {
    version: legacy ? legacyVersionOf(optional) : 3,
    epoch,
    batch,
    dataset: outline.fingerprint(position),
    shuffle,
    seed,
    batchSize,
    lastBatch,
    world: shard.world,
    uneven: legacy ? shardIn(position, settings).uneven : shard.uneven,
    ...optional,
  };
}

/** @internal Where a loader goes on from `saved`. The two must agree in all that decides the rest of the epoch. */
export function positionOf(
  saved: LoaderState,
  source: Source,
  settings: Settings,
  reshard: boolean,
): Position {
  if (!isObject(saved)) throw wrongType('state', 'what state() returned', saved);
  const legacy = saved.version !== 3;
  if (legacy && saved.version !== legacyVersionOf(saved))
    throw new RangeError(
      `The state has version ${show(saved.version)}, but its fields are those of version ${legacyVersionOf(saved)} or 3`,
    );
  const id = { epoch: checkInteger('state.epoch', saved.epoch, 0), legacy };
  const own = describeState({ ...id, batch: 0, offset: 0 }, source, settings);
  const length = source.outline.length(id);
  for (const key of ORDER_KEYS) if (saved[key] !== own[key]) throw mismatch(key, saved, own);
  const changed = BATCHING_KEYS.find((key) => saved[key] !== own[key]);
  if (changed) {
    const canReshard = length !== undefined && (saved.batchSize === 0) === (own.batchSize === 0);
    const advice = canReshard
      ? 'restore(state, { reshard: true }) deals the rest of its epoch out anew'
      : `${length === undefined ? 'an iterable' : 'a state with or without a batchSampler'} cannot be resharded`;
    if (!canReshard || !reshard) throw mismatch(changed, saved, own, `; ${advice}`);
  }

  const isSampled = own.batchSize === 0;
  const offset = checkInteger('state.offset', saved.offset ?? 0, 0, isSampled ? undefined : (length ?? 0));
  if (length === undefined || isSampled) {
    const batch = checkInteger('state.batch', saved.batch, 0);
    if (!changed) return { ...id, batch, offset };
    return { ...id, batch: 0, offset: offset + batch * checkInteger('state.world', saved.world, 1) };
  }
  const order = new Order(length, batchingOf(saved), { offset, legacy });
  const batch = checkInteger('state.batch', saved.batch, order.firstBatch, order.batches);
  if (!changed) return { ...id, batch, offset };
  const reached = order.reached(batch);
  return {
    ...id,
    batch: new Order(length, batchingOf(own), { offset: reached, legacy }).firstBatch,
    offset: reached,
  };
}

function batchingOf(state: LoaderState): Batching {
  return {
    batchSize: checkInteger('state.batchSize', state.batchSize, 1),
    lastBatch: checkChoice('state.lastBatch', state.lastBatch, ['keep', 'drop', 'pad']),
    shard: {
      rank: 0,
      world: checkInteger('state.world', state.world, 1),
      uneven: checkChoice('state.uneven', state.uneven, UNEVEN),
    },
  };
}

function mismatch(key: keyof LoaderState, saved: LoaderState, own: LoaderState, advice = ''): RangeError {
  if (key === 'dataset') return new RangeError('The state is of another data set');
  if (key === 'weights' || key === 'batchSampler')
    return new RangeError(`The state and this loader differ in their ${key}`);
  return new RangeError(
    `The state has ${key} ${show(saved[key])}, but this loader has ${show(own[key])}${advice}`,
  );
}
