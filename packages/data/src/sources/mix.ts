import { addon } from '#native';
import { checkArray, checkInteger, checkKeys, checkOptions, keyOf } from '#support';
import { apportion, checkTotalWeight, checkWeight } from '../order/indices.js';
import type { EpochId } from '../order/position.js';
import { type AnyFields, type Fields, sum } from '../storage/fields.js';
import { checkAlike, concat } from './concat.js';
import type { Dataset } from './dataset.js';
import { derivedFingerprint } from './fingerprint.js';
import type { Dealing, Lineage } from './lineage.js';
import { splitAlike } from './split.js';

/** One of the data sets of a {@link mix}. */
export interface MixPart<F extends AnyFields = Fields> {
  /** Where its samples come from. */
  dataset: Dataset<F>;
  /** Its share of the samples, in relation to the other parts' weights and whatever its length. */
  weight: number;
}

/** The options of {@link mix}. */
export interface MixOptions {
  /** The number of samples. @default the sum of the parts' lengths */
  length?: number;
  /** Picks the samples and their order. The default is the same in every process. @default 0 */
  seed?: number;
}

/**
 * A view of several data sets in a random order, in which each has exactly its share of the samples. A part gives
 * each of its samples once before it gives any again: in each epoch of a loader, it goes on from where it had come to.
 * `get` and `select` see the first epoch's samples.
 *
 * @param parts - At least one. Their fields must agree in name, dtype and shape.
 * @throws TypeError if the fields differ. RangeError for a negative weight, for none above 0, or for an empty data
 * set with a weight. GpuError `CLOSED`.
 * @example
 * const corpus = mix([{ dataset: web, weight: 0.8 }, { dataset: code, weight: 0.2 }], { seed: 1 });
 */
export function mix<F extends AnyFields>(parts: readonly MixPart<F>[], options: MixOptions = {}): Dataset<F> {
  const weights = Array.from(checkArray('parts', parts), (part, i) => {
    checkKeys(`parts[${i}]`, part, ['dataset', 'weight']);
    return checkWeight(`parts[${i}].weight`, part.weight);
  });
  const datasets = parts.map(({ dataset }) => dataset);
  checkAlike('the data sets of parts', datasets);
  checkTotalWeight(sum(weights));
  const empty = parts.findIndex(({ dataset, weight }) => weight > 0 && dataset.length === 0);
  if (empty >= 0) throw new RangeError(`parts[${empty}] has a weight, but no samples`);
  checkOptions('mix', options, ['length', 'seed']);
  const length = options.length === undefined ? undefined : checkInteger('length', options.length, 0);
  return mixOf({ datasets, weights, length, seed: checkInteger('seed', options.seed ?? 0, 0) }) as Dataset<F>;
}

/** The checked arguments of a mix. */
interface Recipe {
  datasets: readonly Dataset<AnyFields>[];
  weights: readonly number[];
  length: number | undefined;
  seed: number;
}

/** A data set's part in one epoch: `count` samples, from place `first` of its own endless order. */
interface Share {
  first: bigint;
  count: number;
}

function mixOf(recipe: Recipe): Dataset<AnyFields> {
  const { datasets, weights, seed } = recipe;
  const whole = concat(datasets);
  const length = recipe.length ?? whole.length;
  const counts = apportion(length, weights);
  const fingerprint = derivedFingerprint('mix', whole.fingerprint, counts, seed);

  const inEpoch = (id: EpochId, lineage?: Lineage) => {
    let end = 0;
    const parts = sharesIn(id.epoch, counts, weights).map(({ first, count }, i) => {
      const dataset = datasets[i] as Dataset<AnyFields>;
      const size = dataset.at(id).length;
      // A fixed order could keep step with a part that varies too, and so never meet some of its samples.
      const key =
        dataset.lineage.varies && id.epoch > 0 ? keyOf(seed, 'mix', i, id.epoch) : keyOf(seed, 'mix', i);
      end += size;
      return {
        count,
        maps: [addon().cycleMap(size, key, Number(first % BigInt(size || 1)))],
        offset: end - size,
      };
    });
    const maps = [addon().cycleMap(length, keyOf(seed, 'mix'), 0), addon().joinMaps(parts)];
    return whole.at(id).view({ length, maps }, fingerprint, lineage);
  };

  const { overlap, varies: partsVary, split: splitParts } = whole.lineage;
  const takesEachOnce = datasets.every((dataset, i) => counts[i] === (weights[i] ? dataset.length : 0));
  const varies =
    partsVary || datasets.some((dataset, i) => weights[i] && (counts[i] || 0.5) % dataset.length !== 0);
  return inEpoch(
    { epoch: 0, legacy: false },
    {
      overlap,
      varies,
      inEpoch(id) {
        if (id.legacy) return mixOf({ ...recipe, datasets: datasets.map((dataset) => dataset.at(id)) });
        return varies && id.epoch > 0 ? inEpoch(id) : undefined;
      },
      split:
        takesEachOnce && overlap === 0 && !splitParts ? undefined : (dealing) => splitMix(recipe, dealing),
    },
  );
}

/** Where a weight is too small for one sample in an epoch, the counts vary, so that its part has one now and then. */
function sharesIn(epoch: number, counts: readonly number[], weights: readonly number[]): Share[] {
  if (epoch === 0 || counts.every((count, i) => count > 0 || weights[i] === 0))
    return counts.map((count) => ({ first: BigInt(epoch) * BigInt(count), count }));
  const length = sum(counts);
  const [before, after] = [
    runningCounts(epoch * length, weights),
    runningCounts((epoch + 1) * length, weights),
  ];
  return before.map((first, i) => ({ first: BigInt(first), count: (after[i] as number) - first }));
}

/** Like `apportion`, but no count falls as `total` rises. */
function runningCounts(total: number, weights: readonly number[]): number[] {
  let left = total;
  return weights.map((weight, i) => {
    const count = weight > 0 ? Math.round(left * (weight / sum(weights.slice(i)))) : 0;
    left -= count;
    return count;
  });
}

/** Each part is a mix of its own samples of every data set, with the same weights. */
function splitMix({ datasets, weights, seed }: Recipe, dealing: Dealing): Dataset<AnyFields>[] {
  const pieces = datasets.map((dataset) => splitAlike(dataset, dealing));
  return dealing.counts.map((length, part) => {
    const own = pieces.map((parts) => parts[part] as Dataset<AnyFields>);
    const left = weights.map((weight, i) => (own[i]?.length ? weight : 0));
    if (sum(left) > 0) return mixOf({ datasets: own, weights: left, length, seed });
    if (length > 0)
      throw new RangeError(`The data sets of the mix have too few samples to give part ${part} any`);
    return concat(own).select([]);
  });
}
