import { addon, type IoThreads } from '#native';
import { checkFlag, checkInteger, checkOptions, keyOf, show, wrongType } from '#support';
import { type Bucketing, bucketsOf } from '../order/buckets.js';
import { knownSamplers } from '../order/known-samplers.js';
import { defaultThreads, range } from '../storage/column.js';
import type { AnyFields } from '../storage/fields.js';
import type { ListColumn } from '../storage/list-column.js';
import { Dataset } from './dataset.js';
import { derivedFingerprint } from './fingerprint.js';

/** The options of {@link bucketByLength}. */
export interface BucketOptions {
  /** The most items that a batch has once it is padded: its rows times its longest row. */
  maxTokens: number;
  /** The most rows in a batch. @default no limit */
  maxSize?: number;
  /** How many samples are sorted together, up to 2 ** 24. More of them give less padding. @default 65536 */
  poolSize?: number;
  /** With `false`, pools are runs of consecutive samples, and each gives its shortest rows first. @default true */
  shuffle?: boolean;
  /** Picks the batches of each epoch, together with the loader's `seed`. @default 0 */
  seed?: number;
}

/** Looking through this many lengths holds the event loop for well under a millisecond. */
const CHECKED_AT_ONCE = 2 ** 17;

/**
 * A `batchSampler` that puts rows of about the same length together, so that batches have little padding. Each
 * epoch has every sample once, in batches that depend only on the data set, the options, the loader's seed and the epoch.
 *
 * @param field - A field of lists, or of strings or bytes, which are measured in bytes.
 * @throws TypeError for another field. RangeError for an option that is out of range. A loop over the loader throws
 * a RangeError before its first batch if any row is longer than `maxTokens`.
 * @example
 * new DataLoader(dataset, { device, batchSampler: bucketByLength(dataset, 'tokens', { maxTokens: 16384 }) });
 */
export function bucketByLength<F extends AnyFields>(
  dataset: Dataset<F>,
  field: keyof F & string,
  options: BucketOptions,
): (epoch: number, context?: { seed: number }) => AsyncIterable<number[]> {
  if (!(dataset instanceof Dataset)) throw wrongType('dataset', 'a Dataset', dataset);
  dataset.listColumn(field);
  checkOptions('bucketByLength', options, ['maxTokens', 'maxSize', 'poolSize', 'shuffle', 'seed']);
  const maxTokens = checkInteger('maxTokens', options.maxTokens, 1);
  const bucketing: Bucketing = {
    maxTokens,
    maxSize: checkInteger('maxSize', options.maxSize ?? maxTokens, 1),
    poolSize: checkInteger('poolSize', options.poolSize ?? 2 ** 16, 1, 2 ** 24),
    shuffle: checkFlag('shuffle', options.shuffle, true),
    seed: checkInteger('seed', options.seed ?? 0, 0),
  };
  const ioThreads = addon().createIoThreads(defaultThreads());
  let checked: ListColumn | undefined;
  async function* batchesOf(
    samples: Dataset<F>,
    epoch: number,
    loaderSeed: number,
  ): AsyncGenerator<number[], undefined> {
    checkInteger('epoch', epoch, 0);
    const column = samples.listColumn(field);
    if (checked !== column) await checkLengths(column, ioThreads, field, maxTokens);
    checked = column;
    const seed = combineSeeds(bucketing.seed, checkInteger('seed', loaderSeed, 0));
    yield* bucketsOf(column, ioThreads, { ...bucketing, seed }, epoch);
  }
  const sampler = (epoch: number, context?: { seed: number }) =>
    batchesOf(dataset, epoch, context?.seed ?? 0);
  knownSamplers.set(sampler, {
    dataset,
    digest: derivedFingerprint('bucketByLength', dataset.fingerprint, field, bucketing),
    batches: (id, seed) => batchesOf(dataset.at(id), id.epoch, seed),
  });
  return sampler;
}

/** Either seed alone gives the same batches, whichever of the two it is. */
function combineSeeds(a: number, b: number): number {
  return a === 0 || b === 0 ? a + b : Number(BigInt.asUintN(52, keyOf(a, b)));
}

/** A row that is too long is refused at the start, and not hours into an epoch. */
async function checkLengths(
  column: ListColumn,
  ioThreads: IoThreads,
  field: string,
  maxTokens: number,
): Promise<void> {
  for (let first = 0; first < column.length; first += CHECKED_AT_ONCE) {
    const count = Math.min(CHECKED_AT_ONCE, column.length - first);
    const lengths = await column.lengths(ioThreads, range(column.length, first, count));
    for (let i = 0; i < count; i++) {
      if ((lengths[i] as number) <= maxTokens) continue;
      throw new RangeError(
        `${show(field)} of sample ${first + i} has ${lengths[i]} items, which is more than maxTokens, ${maxTokens}; ` +
          'raise that, or select the shorter samples by dataset.lengths()',
      );
    }
  }
}
