import { addon } from '#native';
import { checkArray, checkInteger, checkKeys, INTERNAL, wrongType } from '#support';
import { apportion, checkTotalWeight, checkWeight } from '../order/indices.js';
import { keyOf } from '../order/random.js';
import { type AnyFields, describeFields, type Fields, mapValues, sum } from '../storage/fields.js';
import type { AnyColumn } from '../storage/list-column.js';
import { Storage } from '../storage/storage.js';
import { Dataset } from './dataset.js';
import { derivedFingerprint, fingerprint } from './fingerprint.js';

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
 * A view of several data sets end to end.
 *
 * @param datasets - At least one. Their fields must agree in name, dtype and shape.
 * @throws TypeError if the fields differ. GpuError `CLOSED`.
 */
export function concat<F extends AnyFields>(datasets: readonly Dataset<F>[]): Dataset<F> {
  const first = checkAlike('datasets', checkArray('datasets', datasets));
  let rows = 0;
  const parts = datasets.map(({ anyColumn: { length, maps, storedRows } }) => {
    const offset = rows;
    rows += storedRows;
    return { count: length, maps, offset };
  });
  checkInteger('the number of rows in all the data sets', rows, 0);
  const view = {
    length: checkInteger(
      'the number of samples in all the data sets',
      sum(parts.map(({ count }) => count)),
      0,
    ),
    maps: parts.some(({ maps }) => maps.length > 0) ? [addon().joinMaps(parts)] : [],
  };
  const owners = [new Storage(), ...new Set(datasets.flatMap(({ owners }) => owners))] as const;
  const columns = mapValues(first.columns, (column, name) => {
    const others = datasets.slice(1).map(({ columns }) => columns[name] as AnyColumn);
    return column.concat(others, owners).view(view, owners);
  });
  const identity = derivedFingerprint(
    'concat',
    datasets.map((dataset) => dataset.fingerprint),
  );
  return new Dataset(INTERNAL, columns, identity, owners);
}

/**
 * A view of several data sets in a random order, in which each has exactly its share of the samples. A part gives
 * each of its samples once before it gives any again.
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
  checkKeys('the options of mix', options, ['length', 'seed']);
  const length = checkInteger('length', options.length ?? sum(datasets.map((dataset) => dataset.length)), 0);
  const seed = checkInteger('seed', options.seed ?? 0, 0);

  const counts = apportion(length, weights);
  const shares = datasets.map((dataset, i) => {
    const maps = [addon().cycleMap(dataset.length, keyOf(seed, 'mix', i), 0)];
    return dataset.view({ length: counts[i] as number, maps }, dataset.fingerprint);
  });
  const joined = concat(shares);
  const maps = [addon().cycleMap(length, keyOf(seed, 'mix'), 0)];
  return joined.view({ length, maps }, derivedFingerprint('mix', joined.fingerprint, counts, seed));
}

/** Returns the first. */
function checkAlike(name: string, datasets: readonly unknown[]): Dataset<AnyFields> {
  const [first] = datasets as Dataset<AnyFields>[];
  if (datasets.length === 0) throw new RangeError(`The list of ${name} is empty`);
  for (const [i, dataset] of datasets.entries()) {
    if (!first || !(dataset instanceof Dataset)) throw wrongType(`each of ${name}`, 'a Dataset', dataset);
    dataset.anyColumn.checkOpen();
    if (fingerprint(0, dataset.fields) === fingerprint(0, first.fields)) continue;
    const own = describeFields(dataset.fields);
    throw new TypeError(
      `Data set ${i} has the fields ${own}, but the first has ${describeFields(first.fields)}`,
    );
  }
  return first as Dataset<AnyFields>;
}
