// Decides, from the schemas of all files and the user's options, which fields a table has.

import { GpuError, isDType, MAX_AXES, show } from '#support';
import { type FilePath, showPath } from '../../formats/paths.js';
import {
  type ColumnPlan,
  type FileColumn,
  JSON_NUMBERS,
  type Schema,
  typeOf,
} from '../../formats/tables/schema.js';
import type { AnyField } from '../../storage/fields.js';
import { fillOf, itemFor } from './fill.js';
import type { ColumnOptions, NullValue } from './options.js';

/** How many names an error lists. */
const LISTED_NAMES = 20;

/** A file's schema, with its columns by name. */
export class DescribedFile {
  readonly path: FilePath;
  readonly schema: Schema;
  readonly columns = new Map<string, FileColumn>();

  constructor(path: FilePath, schema: Schema) {
    this.path = path;
    this.schema = schema;
    for (const column of schema.columns) {
      const isRepeated = this.columns.has(column.name);
      this.columns.set(column.name, isRepeated ? { ...column, fault: 'has the name of another' } : column);
    }
  }

  /** In JSON, a key that no row has is null, and so is the member of an object that is always null. */
  column(name: string): FileColumn | undefined {
    return this.columns.get(name) ?? (this.schema.isInferred ? { name, item: 'null', shape: [] } : undefined);
  }

  refusal(why: string): GpuError {
    return new GpuError('BAD_DATA', `Cannot read ${showPath(this.path)}: ${why}`, { operation: 'openTable' });
  }
}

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
  const names = namesIn(files);
  if (names.length === 0) throw first.refusal('it has no columns');
  const expand = <Value>(byName: Map<string, Value>, option: string) => {
    // A member's own entry comes last, and so wins over its struct's.
    const entries = [...byName].sort(([a], [b]) => Number(isMember(a, b)) - Number(isMember(b, a)));
    return new Map(
      entries.flatMap(([name, value]) => {
        const found = names.filter((other) => other === name || isMember(other, name));
        if (found.length > 0) return found.map((other) => [other, value] as const);
        const listed =
          names.slice(0, LISTED_NAMES).map(show).join(', ') + (names.length > LISTED_NAMES ? ', ...' : '');
        throw first.refusal(`${option} names ${show(name)}, but its columns are ${listed}`);
      }),
    );
  };
  const chosen = columns ? expand(columns, 'columns') : new Map(names.map((name) => [name, {}]));
  const values = nulls instanceof Map ? expand(nulls, 'nulls') : undefined;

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
    plans.push({ name, field, fill, mayRound: 'as' in options && options.as !== undefined });
  }
  return plans;
}

function isMember(name: string, struct: string): boolean {
  return name.startsWith(`${struct}.`);
}

/** Hugging Face stores a picture or a sound as `{ bytes, path }`, and leaves out a path that it does not know. */
function isMediaPath({ columns }: DescribedFile, name: string): boolean {
  const isText = ['string', 'null'].includes(columns.get(name)?.item ?? '');
  return isText && name.endsWith('.path') && columns.get(name.replace(/path$/, 'bytes'))?.item === 'bytes';
}

/** The names of all files' columns, but for an object that is always null in one file and has members in another. */
function namesIn(files: readonly DescribedFile[]): string[] {
  const isTyped = new Map<string, boolean>();
  for (const { columns } of files) {
    for (const { name, item, fault } of columns.values())
      isTyped.set(name, isTyped.get(name) || item !== 'null' || fault !== undefined);
  }
  const names = [...isTyped.keys()];
  return names.filter((name) => isTyped.get(name) || !names.some((other) => isMember(other, name)));
}

function fieldOf(
  name: string,
  files: readonly DescribedFile[],
  options: ColumnOptions,
  nullValue: NullValue | undefined,
): AnyField {
  const { file, column } = commonType(name, files, options);
  const refusal = (why: string) => file.refusal(`column ${show(name)} ${why}`);
  const item = column.item === 'null' ? (options.as ?? itemFor(nullValue)) : column.item;
  const shape = options.shape ?? column.shape;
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
      : `${column.shape}` === `${wanted.shape}` && column.shape.length === wanted.shape.length;
    if (column.item === 'null' ? column.shape.length > wanted.shape.length : !(isItemAlike && isShapeAlike))
      throw file.refusal(
        `column ${show(name)} is ${typeOf(column)}, but in ${showPath(common.file.path)} it is ${typeOf(wanted)}`,
      );
  }
  return common;
}
