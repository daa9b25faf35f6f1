// The names of the classes that a table's labels stand for.

import { isDeepStrictEqual } from 'node:util';
import { show } from '#support';
import { showPath } from '../../formats/paths.js';
import type { AnyFields } from '../../storage/fields.js';
import type { Storage } from '../../storage/storage.js';
import type { Dataset } from '../dataset.js';
import type { DescribedFile } from './described-file.js';
import type { FieldPlan } from './plan.js';

const byStorage = new WeakMap<Storage, Map<string, readonly string[]>>();

/** Notes the classes of these fields for the table that `storage` belongs to. Its files must agree on them. */
export function noteClasses(
  storage: Storage,
  files: readonly DescribedFile[],
  fields: readonly FieldPlan[],
): void {
  const classes = new Map<string, readonly string[]>();
  const origins = new Map<string, DescribedFile>();
  for (const file of files) {
    for (const [column, names] of file.schema.classes.filter(([column]) =>
      fields.some(({ name }) => name === column),
    )) {
      const origin = origins.get(column);
      if (origin && !isDeepStrictEqual(names, classes.get(column)))
        throw file.refusal(`column ${show(column)} has other classes than in ${showPath(origin.path)}`);
      classes.set(column, names);
      origins.set(column, origin ?? file);
    }
  }
  byStorage.set(storage, classes);
}

/** The classes that the files name for a field of a table, or of a view of tables that agree on them. */
export function classesOf({ owners }: Dataset<AnyFields>, field: string): readonly string[] | undefined {
  const [first, ...others] = owners
    .flatMap((owner) => byStorage.get(owner) ?? [])
    .map((all) => all.get(field));
  return others.every((other) => isDeepStrictEqual(other, first)) ? first : undefined;
}
