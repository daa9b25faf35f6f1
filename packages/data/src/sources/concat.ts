import { isDeepStrictEqual } from 'node:util';
import { addon } from '#native';
import { checkArray, checkInteger, INTERNAL, show, wrongType } from '#support';
import type { EpochId } from '../order/position.js';
import type { RowView } from '../storage/column.js';
import { type AnyFields, describeFields, mapValues, sum } from '../storage/fields.js';
import type { AnyColumn } from '../storage/list-column.js';
import { Storage } from '../storage/storage.js';
import { Dataset } from './dataset.js';
import { derivedFingerprint, fingerprint } from './fingerprint.js';
import type { Dealing } from './lineage.js';
import { splitAlike } from './split.js';

type AnyDataset = Dataset<AnyFields>;

/**
 * A view of several data sets end to end. The call takes no longer for data sets that are themselves joined, so they
 * may be added one at a time.
 *
 * @param datasets - At least one. Their fields must agree in name, dtype and shape, and so must their classes.
 * @throws TypeError if those differ. GpuError `CLOSED`.
 */
export function concat<F extends AnyFields>(datasets: readonly Dataset<F>[]): Dataset<F> {
  const joined: readonly AnyDataset[] = [...checkArray('datasets', datasets)];
  const { fields, meanings } = checkAlike('datasets', joined);
  const isNamedInAll = ([field]: [string, unknown]) =>
    joined.every((each) => each.meanings.classes.has(field));
  const length = sum(joined.map((dataset) => dataset.length));
  const lineages = joined.map(({ lineage }) => lineage);
  const splitEach = (dealing: Dealing) => {
    const pieces = leavesOf(joined).map((leaf) => splitAlike(leaf, dealing));
    return dealing.counts.map((_, i) => concat(pieces.map((parts) => parts[i] as AnyDataset)));
  };
  const whole: Dataset<F> = new Dataset(
    INTERNAL,
    {
      length: checkInteger('the number of samples in all the data sets', length, 0),
      fields: structuredClone(fields),
      fingerprint: fingerprintOf(joined),
      meanings: { ...meanings, classes: new Map([...meanings.classes].filter(isNamedInAll)) },
      storage: new Storage(),
      sources: () => [...walk(joined)].flatMap((node) => (node.lineage.joined ? node.storage : node.owners)),
      columns: (owners) => joinColumns(leavesOf(joined), owners),
    },
    {
      joined,
      overlap: lineages.reduce((most, { overlap }) => Math.max(most, overlap), 0),
      varies: lineages.some(({ varies }) => varies),
      inEpoch: lineages.some(({ inEpoch }) => inEpoch) ? (id) => inEpoch(whole, joined, id) : undefined,
      split: lineages.some(({ split }) => split) ? splitEach : undefined,
    },
  );
  return whole;
}

/** Returns the first. */
export function checkAlike(name: string, datasets: readonly unknown[]): AnyDataset {
  const [first] = datasets as AnyDataset[];
  if (datasets.length === 0) throw new RangeError(`The list of ${name} is empty`);
  for (const [i, dataset] of datasets.entries()) {
    if (!first || !(dataset instanceof Dataset)) throw wrongType(`each of ${name}`, 'a Dataset', dataset);
    for (const owner of dataset.lineage.joined ? [dataset.storage] : dataset.owners) owner.checkOpen();
    const [own, wanted] = [dataset.meanings, first.meanings];
    if (fingerprint(0, dataset.fields) !== fingerprint(0, first.fields))
      throw new TypeError(
        `Data set ${i} has the fields ${describeFields(dataset.fields)}, but the first has ${describeFields(first.fields)}`,
      );
    if (own.hasPictures !== wanted.hasPictures)
      throw new TypeError(
        `Only one of data set ${i} and the first is of pictures, which join only other pictures`,
      );
    if (!isDeepStrictEqual(own.units ?? new Map(), wanted.units ?? new Map()))
      throw new TypeError(`Data set ${i} has times in other units than the first`);
    for (const [field, classes] of own.classes)
      if (!isDeepStrictEqual(classes, wanted.classes.get(field) ?? classes))
        throw new TypeError(
          `The labels in ${show(field)} of data set ${i} stand for ${show(classes)}, but those of the first for ${show(wanted.classes.get(field))}. Give openImages the same classes for both`,
        );
  }
  return first as AnyDataset;
}

function fingerprintOf(datasets: readonly AnyDataset[]): string {
  return derivedFingerprint(
    'concat',
    datasets.map((dataset) => dataset.fingerprint),
  );
}

/** These data sets, each followed by all that it joins. A loop makes a deep tree, so this does not recurse. */
function* walk(datasets: readonly AnyDataset[]): Generator<AnyDataset> {
  const stack = datasets.toReversed();
  for (let next = stack.pop(); next; next = stack.pop()) {
    yield next;
    for (const part of next.lineage.joined?.toReversed() ?? []) stack.push(part);
  }
}

function leavesOf(datasets: readonly AnyDataset[]): AnyDataset[] {
  return [...walk(datasets)].filter(({ lineage }) => !lineage.joined);
}

/** Which of all their stored rows, end to end, the samples of these data sets are. */
function joinViews(datasets: readonly AnyDataset[]): RowView {
  let rows = 0;
  const parts = datasets.map(({ anyColumn: { length, maps, storedRows } }) => {
    const offset = rows;
    rows += storedRows;
    return { count: length, maps, offset };
  });
  checkInteger('the number of rows in all the data sets', rows, 0);
  return {
    length: sum(parts.map(({ count }) => count)),
    maps: parts.some(({ maps }) => maps.length > 0) ? [addon().joinMaps(parts)] : [],
  };
}

function joinColumns(datasets: readonly AnyDataset[], owners: readonly Storage[]): Record<string, AnyColumn> {
  const view = joinViews(datasets);
  const [first, ...others] = datasets as [AnyDataset];
  return mapValues(first.columns, (column, name) => {
    const rest = (others as AnyDataset[]).map(({ columns }) => columns[name] as AnyColumn);
    return column.concat(rest, owners).view(view, owners);
  });
}

/** Where only the choice of rows changes, so does only the view, and a cache of the stored rows stays good. */
function inEpoch(whole: AnyDataset, joined: readonly AnyDataset[], id: EpochId): AnyDataset | undefined {
  if (id.legacy) return concat(joined.map((dataset) => dataset.at(id)));
  const leaves = leavesOf(joined);
  const current = leaves.map((leaf) => leaf.at(id));
  if (current.every((samples, i) => samples === leaves[i])) return undefined;
  const hasSameRows = current.every(({ anyColumn }, i) => anyColumn.table === leaves[i]?.anyColumn.table);
  return hasSameRows ? whole.viewOfRows(joinViews(current), whole.fingerprint) : concat(current);
}
