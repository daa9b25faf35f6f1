import { randomInt } from 'node:crypto';
import { availableParallelism } from 'node:os';
import { Device } from 'gpu-streams';
import { checkChoice, checkInteger, checkKeys, wrongType } from '#support';
import { resolveShard } from '../order/shard.js';
import type { LoaderOptions } from './types.js';

const COMMON = [
  'device',
  'batchSize',
  'shuffle',
  'seed',
  'lastBatch',
  'prefetch',
  'shard',
  'signal',
  'transform',
];
const OF_SAMPLES = [...COMMON, 'cache', 'gatherThreads', 'concurrency', 'onError', 'collate'];

/** The options that each kind of source takes. */
const OPTIONS = {
  'a data set': [...COMMON, 'cache', 'gatherThreads'],
  'a source with get()': [...OF_SAMPLES, 'batchSampler'],
  'an iterable': [...OF_SAMPLES, 'fields'],
};

export type SourceKind = keyof typeof OPTIONS;

/** A loader's options, checked and with their defaults. */
export type Settings = ReturnType<typeof resolveSettings>;

export function resolveSettings(options: LoaderOptions, kind: SourceKind) {
  checkKeys(`the options for ${kind}`, options, OPTIONS[kind]);
  const { device, signal, transform, collate, batchSampler, prefetch } = options;
  if (device !== undefined && !(device instanceof Device)) throw wrongType('device', 'a Device', device);
  if (signal !== undefined && !(signal instanceof AbortSignal))
    throw wrongType('signal', 'an AbortSignal', signal);
  for (const [name, value] of Object.entries({ transform, collate, batchSampler })) {
    if (value !== undefined && typeof value !== 'function') throw wrongType(name, 'a function', value);
  }
  const defaultThreads = Math.min(Math.max(availableParallelism() - 2, 1), 16);

  const settings = {
    kind,
    device,
    signal,
    transform,
    collate,
    batchSampler,
    /** 0 with a `batchSampler`. */
    batchSize: batchSampler ? 0 : checkInteger('batchSize', options.batchSize, 1, 2 ** 31),
    shuffle: checkChoice('shuffle', options.shuffle ?? false, [true, false]),
    seed: checkInteger('seed', options.seed ?? (options.shuffle ? randomInt(2 ** 47) : 0), 0),
    hasOwnSeed: options.seed !== undefined,
    lastBatch: checkChoice('lastBatch', options.lastBatch ?? 'keep', ['keep', 'drop', 'pad']),
    prefetch: prefetch === undefined ? undefined : checkInteger('prefetch', prefetch, 0, 1024),
    gatherThreads: checkInteger('gatherThreads', options.gatherThreads ?? defaultThreads, 1, 256),
    cache: checkChoice('cache', options.cache ?? 'none', ['none', 'pinned', 'device']),
    shard: resolveShard(options.shard),
    concurrency: checkInteger('concurrency', options.concurrency ?? 8, 1),
    onError: checkChoice('onError', options.onError ?? 'throw', ['throw', 'skip']),
  };
  const conflict = findConflict(options, kind);
  if (conflict) throw new TypeError(conflict);
  return settings;
}

function findConflict(options: LoaderOptions, kind: SourceKind): string | undefined {
  const { cache = 'none', lastBatch = 'keep', shuffle } = options;
  if (cache !== 'none' && kind !== 'a data set') return 'Only a data set from openDataset can be cached';
  if (cache !== 'none' && !options.device) return `cache: '${cache}' needs a device`;
  if (shuffle && kind === 'an iterable')
    return 'An iterable cannot be shuffled; give the source a length and get()';
  if (shuffle && options.shard && options.seed === undefined) {
    return 'Shuffling shards needs a seed, so that every rank has the same order';
  }
  if (options.batchSampler && (shuffle || options.batchSize !== undefined || lastBatch !== 'keep')) {
    return 'A batchSampler decides the batches, so it does not go with batchSize, shuffle or lastBatch';
  }
  return undefined;
}
