// The names of the classes that a table's labels stand for.

import { isDeepStrictEqual } from 'node:util';
import { show } from '#support';
import { showPath } from '../../formats/paths.js';
import type { DescribedFile } from './described-file.js';
import type { FieldPlan } from './plan.js';

/** The classes that the files name for these fields. They must agree on them. */
export function classesOf(
  files: readonly DescribedFile[],
  fields: readonly FieldPlan[],
): Map<string, readonly string[]> {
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
  return classes;
}
