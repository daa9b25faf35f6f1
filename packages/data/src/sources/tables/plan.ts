// Decides, from the schemas of all files and the user's options, which fields a table has.

import { isDeepStrictEqual } from 'node:util';
import { isDType, MAX_AXES, show } from '#support';
import { showPath } from '../../formats/paths.js';
import { type ColumnPlan, type FileColumn, JSON_NUMBERS, typeOf } from '../../formats/tables/schema.js';
import type { AnyField } from '../../storage/fields.js';
import { ColumnNames } from './column-names.js';
import type { DescribedFile } from './described-file.js';
import { fillOf, itemFor } from './fill.js';
import type { ColumnOptions, NullValue } from './options.js';

/** One field of the table, which is all of a `ColumnPlan` that is the same for every file. */
export interface FieldPlan extends Omit<ColumnPlan, 'source'> {
  name: string;
}

export function planFields(
  files: readonly DescribedFile[],
  columns: Map<string, ColumnOptions> | undefined,
  nulls: NullValue | Map<string, NullValue>,
): FieldPlan[] {
  const [first] = files as [DescribedFile];
  const names = new ColumnNames(files);
  if (names.all.length === 0) throw first.refusal('it has no columns');
  const chosen: Map<string, ColumnOptions> = columns
    ? names.expand(columns, 'columns')
    : new Map(names.all.map((name) => [name, {}]));
  const values = nulls instanceof Map ? names.expand(nulls, 'nulls') : undefined;

  const plans: FieldPlan[] = [];
  for (const [name, options] of chosen) {
    const own = values?.get(name) ?? (isMediaPath(first, name) ? '' : undefined);
    const value = own ?? (nulls instanceof Map ? undefined : nulls);
    const field = fieldOf(name, files, options, value);
    const fill = value === undefined ? undefined : fillOf(value, field);
    if (own !== undefined && !fill) {
      const type = typeOf({ item: field.dtype, shape: [...field.shape] });
      throw new RangeError(
        `nulls gives ${show(own)} for the column ${show(name)}, which its type ${type} cannot hold`,
      );
    }
    plans.push({ name, field, fill, mayRound: options.as !== undefined });
  }
  return plans;
}

/** Hugging Face stores a picture or a sound as `{ bytes, path }`, and leaves out a path that it does not know. */
function isMediaPath({ columns }: DescribedFile, name: string): boolean {
  const isText = ['string', 'null'].includes(columns.get(name)?.item ?? '');
  return isText && name.endsWith('.path') && columns.get(name.replace(/path$/, 'bytes'))?.item === 'bytes';
}

function fieldOf(
  name: string,
  files: readonly DescribedFile[],
  options: ColumnOptions,
  nullValue: NullValue | undefined,
): AnyField {
  const { file, column } = commonType(name, files, options);
  const refusal = (why: string) => file.refusal(`column ${show(name)} ${why}`);
  const item = column.item === 'null' ? (options.as ?? itemFor(nullValue, column)) : column.item;
  const isEmptyList = column.item === 'null' && column.shape.length === 0 && Array.isArray(nullValue);
  const shape = options.shape ?? (isEmptyList ? [null] : column.shape);
  if (item === 'string' || item === 'bytes') {
    if (column.shape.length > 0)
      throw refusal(
        `holds lists of ${item === 'string' ? 'strings' : item}, which are not supported; leave it out of columns`,
      );
    if (options.as || shape.length > 0) throw refusal('holds no numbers, so it takes neither as nor shape');
    return { dtype: item, shape: [] };
  }
  if (column.item === 'null' ? shape.length < column.shape.length : shape.length !== column.shape.length)
    throw refusal(`is ${typeOf(column)}, so it cannot have the shape ${show(shape)}`);
  if (shape.includes(null, 1))
    throw refusal(
      `holds lists inside lists, ${typeOf(column)}; give the inner sizes as its shape in columns, or leave it out`,
    );
  if (shape.length >= MAX_AXES || shape.some((size) => size !== null && size < 1))
    throw refusal(`has the shape ${show(shape)}, which is not supported; leave it out of columns`);
  return { dtype: options.as ?? (isDType(item) ? item : 'u8'), shape } as AnyField;
}

/** The type that stands for the column in all files, and a file in which it has that type. */
function commonType(name: string, files: readonly DescribedFile[], { as, shape }: ColumnOptions) {
  const found = files.map((file) => {
    const column = file.column(name);
    if (!column) {
      const other = files.find(({ columns }) => columns.has(name)) as DescribedFile;
      throw file.refusal(`it has no column ${show(name)}, but ${showPath(other.path)} has`);
    }
    if (column.fault) throw file.refusal(`column ${show(name)} ${column.fault}; leave it out of columns`);
    return { file, column };
  });
  const breadth = ({ item, shape }: FileColumn) =>
    item === 'null' ? shape.length : MAX_AXES + 1 + JSON_NUMBERS.indexOf(item);
  const common = found.reduce((a, b) => (breadth(b.column) > breadth(a.column) ? b : a));
  const wanted = common.column;
  const isNumeric = ({ item }: FileColumn) => isDType(item) || item === 'bool';
  for (const { file, column } of found) {
    const isWidened =
      file.schema.isInferred && common.file.schema.isInferred && isDType(column.item) && isDType(wanted.item);
    const isItemAlike =
      column.item === wanted.item || isWidened || (as && isNumeric(column) && isNumeric(wanted));
    const isShapeAlike = shape
      ? column.shape.length === wanted.shape.length
      : isDeepStrictEqual(column.shape, wanted.shape);
    if (column.item === 'null' ? column.shape.length > wanted.shape.length : !(isItemAlike && isShapeAlike))
      throw file.refusal(
        `column ${show(name)} is ${typeOf(column)}, but in ${showPath(common.file.path)} it is ${typeOf(wanted)}`,
      );
  }
  return common;
}
