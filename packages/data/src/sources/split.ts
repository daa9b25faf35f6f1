import { addon } from '#native';
import { checkArray, expectation, keyOf } from '#support';
import { apportion, checkWeight } from '../order/indices.js';
import { type AnyFields, sum } from '../storage/fields.js';
import type { Dataset } from './dataset.js';
import { derivedFingerprint } from './fingerprint.js';
import type { Dealing } from './lineage.js';

type AnyDataset = Dataset<AnyFields>;

export function countsOf(sizes: readonly number[], length: number): number[] {
  const checked = Array.from(checkArray('sizes', sizes), (size, i) => checkWeight(`sizes[${i}]`, size));
  const total = sum(checked);
  if (total === length && checked.every(Number.isInteger)) return checked;
  if (Math.abs(total - 1) < 1e-6) return apportion(length, checked);
  throw new RangeError(
    expectation('sizes', `fractions that add up to 1, or counts that add up to ${length}`, sizes),
  );
}

/** Views that share no sample and no token, in any epoch. `sizes` are the user's, which gave `dealing.counts`. */
export function split(dataset: AnyDataset, dealing: Dealing, sizes = dealing.counts): AnyDataset[] {
  const { overlap, inEpoch, split: splitSources } = dataset.lineage;
  const byIndex = dealByIndex(dataset, dealing);
  if (overlap === 0 && !inEpoch && !splitSources) return byIndex;
  const parts = splitSources?.(dealing) ?? (overlap > 0 ? dealApart(dataset, dealing) : byIndex);
  return parts.map((part, i) =>
    part.view({ length: part.length, maps: [] }, (byIndex[i] as AnyDataset).fingerprint, {
      overlap: part.lineage.overlap,
      split: part.lineage.split,
      varies: part.lineage.varies === true,
      inEpoch(id) {
        if (!id.legacy) return part.lineage.varies ? part.at(id) : undefined;
        const former = dataset.at(id);
        const counts = former.length === dataset.length ? dealing.counts : apportion(former.length, sizes);
        return dealByIndex(former, { ...dealing, counts })[i];
      },
    }),
  );
}

/** Splits one of the data sets that a view is made of, in the proportions of the view's own parts. */
export function splitAlike(dataset: AnyDataset, dealing: Dealing): AnyDataset[] {
  const counts = sum(dealing.counts) > 0 ? apportion(dataset.length, dealing.counts) : dealing.counts;
  return split(dataset, { ...dealing, counts });
}

function dealByIndex(dataset: AnyDataset, { counts, seed, shuffle }: Dealing): AnyDataset[] {
  const key = shuffle ? keyOf(seed, 'split') : undefined;
  let end = 0;
  return counts.map((count) => {
    const first = end;
    end += count;
    const fingerprint = derivedFingerprint('split', dataset.fingerprint, `${key}`, first, count);
    return dataset.view({ length: count, maps: [addon().cycleMap(dataset.length, key, first)] }, fingerprint);
  });
}

/**
 * Runs of consecutive windows, without those that would reach from one run into the next. The largest part does without
 * them. Shuffling chooses where the first run starts, and the last then goes on round the end.
 */
function dealApart(dataset: AnyDataset, { counts, seed, shuffle }: Dealing): AnyDataset[] {
  const { length, lineage } = dataset;
  const { overlap } = lineage;
  const runs = counts.filter((count) => count > 0).length;
  const goesRound = shuffle && runs > 1;
  const lost = overlap * (goesRound ? runs : Math.max(runs - 1, 0));
  const most = counts.reduce((a, b) => Math.max(a, b));
  if (lost > 0 && most <= lost)
    throw new RangeError(
      `These ${length} windows overlap, and are too few to split: keeping the parts' tokens apart takes ${lost} of them`,
    );
  let first = goesRound ? Number(keyOf(seed, 'split') % BigInt(length)) : 0;
  return counts.with(counts.indexOf(most), most - lost).map((count) => {
    const maps = [addon().cycleMap(length, undefined, first)];
    if (count > 0) first += count + overlap;
    return dataset.view({ length: count, maps }, dataset.fingerprint, { overlap });
  });
}
