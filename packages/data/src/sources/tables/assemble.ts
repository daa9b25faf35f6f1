import { INTERNAL } from '#support';
import { showPath } from '../../formats/paths.js';
import { type AnyField, type AnyFields, sum } from '../../storage/fields.js';
import type { AnyLayout } from '../../storage/list-column.js';
import type { Storage } from '../../storage/storage.js';
import { Dataset, type DatasetFile } from '../dataset.js';
import { datasetOf } from '../dataset-of.js';
import { fingerprint } from '../fingerprint.js';
import { PLAIN } from '../lineage.js';
import { type ColumnFault, errorOfColumn, type Meanings } from '../meanings.js';
import { classesOf } from './classes.js';
import type { DescribedFile } from './described-file.js';
import type { MappedEntry } from './map-entry.js';
import type { FieldPlan } from './plan.js';

/** Joins the parts of each file, with an entry for each part, into a data set of the columns that all of them hold. */
export async function assemble(
  described: readonly DescribedFile[][],
  plans: readonly FieldPlan[],
  unreadable: Map<string, ColumnFault>,
  entries: readonly MappedEntry[],
  storage: Storage,
): Promise<Dataset<AnyFields>> {
  const parts = described.flat();
  const entryOf = new Map(parts.map((part, i) => [part, entries[i]]));
  for (const [part, entry] of entryOf) {
    for (const [name, { reason, remedy, option }] of entry?.faults ?? [])
      if (!unreadable.has(name))
        unreadable.set(name, { reason: part.refusal(reason).reason, remedy, option });
  }
  const held = plans.filter(({ name }) => !unreadable.has(name));
  const meanings: Meanings = {
    classes: classesOf(parts, held),
    units: new Map(held.flatMap(({ name, unit }) => (unit ? [[name, unit]] : []))),
    unreadable,
  };
  const rowsOf = (file: DescribedFile) =>
    (file.part.isGuessing ? (entryOf.get(file) as MappedEntry) : file.schema).rows;
  const files = described.map((own) => ({ path: `${own[0]?.path}`, rows: sum(own.map(rowsOf)) }));
  if (held.length === 0) return withNoFields(files, meanings, storage);

  const laidOut = parts.map((part) => ({
    origin: showPath(part.path),
    layouts: Object.fromEntries(
      held.map(({ name }) => [name, entryOf.get(part)?.layouts.get(name) as AnyLayout]),
    ),
  }));
  const identifying = identifyingOf(held, parts[0] as DescribedFile);
  return datasetOf(laidOut, storage, { operation: 'openTable', meanings, files, identifying });
}

/** Saved states identify a table by the columns that its files store, in the shapes that they are stored in. */
function identifyingOf(fields: readonly FieldPlan[], file: DescribedFile): AnyFields {
  const stored = fields.filter(({ name }) => file.column(name)?.constant === undefined);
  const entries = (stored.length > 0 ? stored : fields).map(({ name, field, lists }) => [
    name,
    { ...field, shape: lists } as AnyField,
  ]);
  return Object.fromEntries(entries);
}

/** Whatever would read its rows gets the cause of its first column. */
function withNoFields(files: DatasetFile[], meanings: Meanings, storage: Storage): Dataset<AnyFields> {
  const length = sum(files.map(({ rows }) => rows));
  const columns = () => {
    throw errorOfColumn(meanings.unreadable?.values().next().value as ColumnFault);
  };
  const body = { length, fields: {}, fingerprint: fingerprint(length, {}), meanings, files, storage };
  return new Dataset(INTERNAL, { ...body, sources: () => [], columns }, PLAIN);
}
