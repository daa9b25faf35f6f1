// Decides, from the schemas of all files and the user's options, which fields a table has.

import { isDType, isFloat, isGpuError, MAX_AXES, show } from '#support';
import { type ColumnPlan, type FileColumn, shapeOfTensor, typeOf } from '../../formats/tables/schema.js';
import { type AnyField, elementCount, type TimeUnit } from '../../storage/fields.js';
import type { ColumnFault } from '../meanings.js';
import { ColumnNames } from './column-names.js';
import { commonType } from './common-type.js';
import type { DescribedFile } from './described-file.js';
import { fillOf, itemFor } from './fill.js';
import { type ColumnOptions, type ColumnPicker, checkColumns, type NullValue } from './options.js';

/** One field of the table, with all of a `ColumnPlan` that is the same for every file. */
export interface FieldPlan extends Omit<ColumnPlan, 'source'> {
  name: string;
  unit: TimeUnit | undefined;
}

export function planFields(
  files: readonly DescribedFile[],
  columns: Map<string, ColumnOptions> | ColumnPicker | undefined,
  nulls: NullValue | Map<string, NullValue>,
): { plans: FieldPlan[]; unreadable: Map<string, ColumnFault> } {
  const [first] = files as [DescribedFile];
  const names = new ColumnNames(files);
  if (names.all.length === 0) throw first.refusal('it has no columns');
  const values = nulls instanceof Map ? names.expand(nulls) : undefined;

  function planOf(name: string, options: ColumnOptions, isOptional: boolean): FieldPlan {
    const own = values?.get(name) ?? (isMediaPath(first, name) ? '' : undefined);
    const value = own ?? (nulls instanceof Map ? undefined : nulls);
    const { field, lists, unit } = fieldOf(name, files, options, value);
    const given = value === undefined ? undefined : fillOf(value, field);
    const emptiesLists = lists[0] === null && (given !== undefined || Array.isArray(value));
    if (own !== undefined && !given && !emptiesLists) {
      const type = typeOf({ item: field.dtype, shape: [...field.shape] });
      throw new RangeError(
        `nulls gives ${show(own)} for the column ${show(name)}, which its type ${type} cannot hold`,
      );
    }
    const fill = given ?? (isFloat(field.dtype) ? fillOf(Number.NaN, field) : undefined);
    return { name, field, lists, unit, fill, emptiesLists, mayRound: options.as !== undefined, isOptional };
  }

  const unreadable = new Map<string, ColumnFault>();
  const planAll = (optionsOf: (name: string) => ColumnOptions) =>
    names.all.flatMap((name) => {
      try {
        return planOf(name, optionsOf(name), true);
      } catch (error) {
        if (!isGpuError(error, 'BAD_DATA')) throw error;
        unreadable.set(name, { reason: error.reason, remedy: error.remedy, option: error.option });
        return [];
      }
    });
  if (columns === undefined) return { plans: planAll(() => ({})), unreadable };

  const withDecimals = (name: string): ColumnOptions =>
    first.column(name)?.scale === undefined ? {} : { as: 'f64' };
  const types = () => Object.fromEntries(planAll(withDecimals).map(({ name, field }) => [name, field]));
  const chosen =
    columns instanceof Map
      ? columns
      : (checkColumns(columns(types(), [...unreadable.keys()]) ?? []) as Map<string, ColumnOptions>);
  return {
    plans: Array.from(names.expand(chosen), ([name, options]) => planOf(name, options, false)),
    unreadable: new Map(),
  };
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
): Pick<FieldPlan, 'field' | 'lists' | 'unit'> {
  const { as } = options;
  const { file, column } = commonType(name, files, options);
  const { unit, tensor, cell } = column;
  const refusal = (why: string, ...remedy: string[]) => file.refusal(`column ${show(name)} ${why}`, remedy);
  const item = as && (column.item === 'null' || cell !== undefined) ? as : itemOf(column, nullValue);
  const isEmptyList =
    column.item === 'null' && column.shape.length === 0 && cell === undefined && Array.isArray(nullValue);
  const stated = tensor ? [...column.shape.slice(0, -1), ...shapeOfTensor(tensor)] : column.shape;
  const shape = [...(options.shape ?? (isEmptyList ? [null] : stated))];

  if (item === 'string' || item === 'bytes') {
    if (column.shape.length > (item === 'string' ? 1 : 0))
      throw refusal(`is ${typeOf(column)}, which is not supported`);
    if ((as ?? 'string') !== 'string' || options.shape)
      throw refusal('holds no numbers, so it takes neither as nor shape');
    const lists = shape.map(() => null);
    return { field: { dtype: item, shape: lists.length > 0 ? [null] : [] } as AnyField, lists, unit };
  }
  if (as === 'string') throw refusal(`is ${typeOf(column)}, which cannot be read as text`);
  if (column.scale !== undefined && !as)
    throw refusal(
      'holds decimals, which no dtype holds exactly',
      "Give a dtype for it in columns, such as { as: 'f64' }",
      'columns',
    );

  // A tensor may be given any shape with as many values.
  const outer = column.shape.length - 1;
  const lists = tensor ? [...shape.slice(0, outer), elementCount(shape.slice(outer) as number[])] : shape;
  const isDeeper = column.item === 'null' && cell === undefined && lists.length > column.shape.length;
  if ((lists.length !== column.shape.length && !isDeeper) || (tensor && lists[outer] !== column.shape[outer]))
    throw refusal(`is ${typeOf(column)}, so it cannot have the shape ${show(shape)}`);
  if (shape.includes(null, 1))
    throw refusal(
      `holds lists inside lists, ${typeOf(column)}`,
      'Give the inner sizes as its shape in columns',
      'columns',
    );
  if (shape.length >= MAX_AXES || shape.some((size) => size !== null && size < 1))
    throw refusal(`has the shape ${show(shape)}, which is not supported`);
  return { field: { dtype: as ?? (isDType(item) ? item : 'u8'), shape } as AnyField, lists, unit };
}

/** As in pandas, CSV's integers with gaps are floats, unless that would round them, or an integer fills the gaps. */
function itemOf(column: FileColumn, nullValue: NullValue | undefined): FileColumn['item'] {
  if (column.item === 'null') return itemFor(nullValue, column);
  const isFilled = typeof nullValue === 'bigint' || Number.isInteger(nullValue);
  return column.item === 'i64' && column.hasGaps && !column.isWide && !isFilled ? 'f64' : column.item;
}
