import { randomInt } from 'node:crypto';
import { Device } from 'gpu-streams';
import {
  checkChoice,
  checkInteger,
  checkKeys,
  checkOptionalFunction,
  checkSignal,
  wrongType,
} from '#support';
import { MAX_LIST_LENGTH } from '../order/indices.js';
import { resolveShard } from '../order/shard.js';
import type { OnError } from '../sources/samples/skipper.js';
import { defaultThreads } from '../storage/column.js';
import type { LoaderOptions } from './types.js';

const COMMON = [
  'device',
  'batchSize',
  'shuffle',
  'seed',
  'lastBatch',
  'padValue',
  'prefetch',
  'shard',
  'signal',
  'transform',
  'cache',
  'gatherThreads',
];
const WITH_LENGTH = ['weights', 'batchSampler'];
const OF_SAMPLES = ['concurrency', 'onError', 'collate'];

/** The options that each kind of source takes. */
const OPTIONS = {
  'a data set': [...COMMON, ...WITH_LENGTH],
  'a mapped data set': [...COMMON, ...WITH_LENGTH, ...OF_SAMPLES],
  'a source with get()': [...COMMON, ...WITH_LENGTH, ...OF_SAMPLES],
  pictures: [...COMMON, ...WITH_LENGTH, 'concurrency', 'onError'],
  'an iterable': [...COMMON, ...OF_SAMPLES, 'fields', 'shuffleBuffer'],
};

export type SourceKind = keyof typeof OPTIONS;

/** A loader's options, checked and with their defaults. */
export type Settings = ReturnType<typeof resolveSettings>;

export function resolveSettings(options: LoaderOptions, kind: SourceKind) {
  checkKeys(`the options for ${kind}`, options, OPTIONS[kind]);
  const { device, batchSampler, prefetch, shuffleBuffer } = options;
  if (device !== undefined && !(device instanceof Device)) throw wrongType('device', 'a Device', device);

  const settings = {
    kind,
    device,
    signal: checkSignal(options.signal),
    transform: checkOptionalFunction('transform', options.transform),
    collate: checkOptionalFunction('collate', options.collate),
    batchSampler: checkOptionalFunction('batchSampler', batchSampler),
    /** 0 with a `batchSampler`. */
    batchSize: batchSampler ? 0 : checkInteger('batchSize', options.batchSize, 1, 2 ** 31),
    shuffle: checkChoice('shuffle', options.shuffle ?? false, [true, false]),
    /** The source checks these, since it knows its length. */
    weights: options.weights,
    shuffleBuffer:
      shuffleBuffer === undefined
        ? undefined
        : checkInteger('shuffleBuffer', shuffleBuffer, 1, MAX_LIST_LENGTH),
    seed: checkInteger('seed', options.seed ?? (isRandom(options) ? randomInt(2 ** 47) : 0), 0),
    hasOwnSeed: options.seed !== undefined,
    lastBatch: checkChoice('lastBatch', options.lastBatch ?? 'keep', ['keep', 'drop', 'pad']),
    /** The source checks this, since it knows its fields. */
    padValue: options.padValue,
    prefetch: prefetch === undefined ? undefined : checkInteger('prefetch', prefetch, 0, 1024),
    gatherThreads: checkInteger('gatherThreads', options.gatherThreads ?? defaultThreads(), 1, 256),
    cache: checkChoice('cache', options.cache ?? 'auto', ['auto', 'none', 'pinned', 'device']),
    shard: resolveShard(options.shard),
    concurrency: checkInteger('concurrency', options.concurrency ?? (kind === 'pictures' ? 32 : 8), 1),
    onError: checkOnError(options.onError ?? 'throw'),
  };
  const conflict = findConflict(options, kind);
  if (conflict) throw new TypeError(conflict);
  return settings;
}

function isRandom({ shuffle, weights, shuffleBuffer }: LoaderOptions): boolean {
  return Boolean(shuffle) || weights !== undefined || shuffleBuffer !== undefined;
}

function checkOnError(value: unknown): OnError {
  if (value === 'throw' || value === 'skip' || typeof value === 'function') return value as OnError;
  throw wrongType('onError', "'throw', 'skip' or a function", value);
}

function findConflict(options: LoaderOptions, kind: SourceKind): string | undefined {
  const { cache, lastBatch = 'keep', shuffle, weights } = options;
  const isCached = cache === 'pinned' || cache === 'device';
  if (isCached && kind !== 'a data set') return 'Only a data set from openDataset or openTable can be cached';
  if (isCached && !options.device) return `cache: '${cache}' needs a device`;
  if (options.collate && options.padValue !== undefined)
    return 'collate builds every field, so it does not go with padValue';
  if (shuffle && kind === 'an iterable')
    return 'An iterable cannot be shuffled as a whole; use shuffleBuffer, or give the source a length and get()';
  if (isRandom(options) && options.shard && options.shard !== 'none' && options.seed === undefined)
    return 'A random order with shards needs a seed, so that all ranks agree on it';
  if (
    options.batchSampler &&
    (shuffle || weights !== undefined || options.batchSize !== undefined || lastBatch !== 'keep')
  )
    return 'A batchSampler decides the batches, so it does not go with batchSize, shuffle, weights or lastBatch';
  return undefined;
}
