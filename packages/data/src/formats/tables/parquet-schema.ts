import { type FileMetaData, parquetSchema, type SchemaElement, type SchemaTree } from 'hyparquet';
import type { TimeUnit } from '../../storage/fields.js';
import { decodeSchemaMessage } from './arrow-messages.js';
import { arrowColumns } from './arrow-schema.js';
import { type FileColumn, MAX_NESTING, unsupported } from './schema.js';

/** A column, and how to find and decode it. */
export interface ParquetColumn extends FileColumn {
  /** Which chunk of each row group holds it. */
  chunk: number;
  element: SchemaElement;
  /** For each axis, the definition level from which its list has an item. */
  itemLevels: number[];
  /** The definition level of a value that is not null. */
  valueLevel: number;
}

/** By physical type and annotation. */
const ITEMS: Partial<Record<string, FileColumn['item']>> = {
  BOOLEAN: 'bool',
  INT32: 'i32',
  'INT32 INT_8': 'i8',
  'INT32 INT_16': 'i16',
  'INT32 INT_32': 'i32',
  'INT32 UINT_8': 'u8',
  'INT32 UINT_16': 'u16',
  'INT32 UINT_32': 'u32',
  INT64: 'i64',
  'INT64 INT_64': 'i64',
  'INT64 UINT_64': 'u64',
  FLOAT: 'f32',
  DOUBLE: 'f64',
  BYTE_ARRAY: 'bytes',
  'BYTE_ARRAY BSON': 'bytes',
  'BYTE_ARRAY GEOGRAPHY': 'bytes',
  'BYTE_ARRAY GEOMETRY': 'bytes',
  'BYTE_ARRAY ENUM': 'string',
  'BYTE_ARRAY JSON': 'string',
  'BYTE_ARRAY STRING': 'string',
  'BYTE_ARRAY UTF8': 'string',
  FIXED_LEN_BYTE_ARRAY: 'bytes',
  'FIXED_LEN_BYTE_ARRAY UUID': 'bytes',
  'FIXED_LEN_BYTE_ARRAY FLOAT16': 'f16',
};

const UNITS: Partial<Record<string, TimeUnit>> = { DATE: 'd', MILLIS: 'ms', MICROS: 'us', NANOS: 'ns' };

const MAPS = ['MAP', 'MAP_KEY_VALUE', 'VARIANT'];

export function metadataOf({ key_value_metadata: entries }: FileMetaData, key: string): string | undefined {
  return entries?.find((entry) => entry.key === key)?.value;
}

export function parquetColumns(metadata: FileMetaData): ParquetColumn[] {
  const columns: ParquetColumn[] = [];
  let chunks = 0;

  function visit(path: SchemaTree[], name: string): void {
    const node = path.at(-1) as SchemaTree;
    const { element, children } = node;
    if (element.name === undefined) throw new Error('a column has no name');
    if (path.length > 2 * MAX_NESTING)
      throw new Error(`it is nested past the limit of ${MAX_NESTING} levels`);
    const annotation = annotationOf(element);
    if (children.length > 0 && !MAPS.includes(annotation)) {
      const isWrapper = wrapsItems(node, path.at(-2));
      for (const child of children)
        visit([...path, child], isWrapper ? name : `${name}.${child.element.name}`);
      return;
    }
    const type = typeOfLeaf(element, annotation);
    const levels = levelsOf(path);
    const column = type
      ? { name, ...type, shape: levels.itemLevels.map(() => null) }
      : unsupported(name, (annotation || `${element.type}`).toLowerCase());
    columns.push({ ...column, ...levels, element, chunk: chunks });
    chunks += leafCount(node);
  }

  const root = parquetSchema(metadata);
  for (const child of root.children) visit([root, child], child.element.name);
  return withArrowTypes(columns, metadataOf(metadata, 'ARROW:schema'));
}

function typeOfLeaf(
  element: SchemaElement,
  annotation: string,
): Pick<FileColumn, 'item' | 'unit' | 'scale'> | undefined {
  const { type, logical_type: logical } = element;
  if (annotation === 'NULL') return { item: 'null' };
  if (annotation === 'DECIMAL')
    return { item: 'f64', scale: logical?.type === 'DECIMAL' ? logical.scale : (element.scale ?? 0) };
  if (type === 'INT96') return { item: 'i64', unit: 'ns' };
  const unit = UNITS[logical && 'unit' in logical ? logical.unit : annotation.replace(/^TIME(STAMP)?_/, '')];
  const item = ITEMS[`${type} ${unit ? '' : annotation}`.trim()];
  return item && { item, unit };
}

function annotationOf({ logical_type: logical, converted_type: converted }: SchemaElement): string {
  if (logical?.type === 'INTEGER') return `${logical.isSigned ? '' : 'U'}INT_${logical.bitWidth}`;
  return logical?.type ?? converted ?? '';
}

function leafCount({ children, element }: SchemaTree): number {
  return children.reduce((count, child) => count + leafCount(child), element.type ? 1 : 0);
}

/** Whether a group is only part of how a list is written, by the format's rules for old writers too. */
function wrapsItems({ element, children }: SchemaTree, parent: SchemaTree | undefined): boolean {
  if (children.length !== 1) return false;
  if (annotationOf(element) === 'LIST') return true;
  if (!parent || annotationOf(parent.element) !== 'LIST') return false;
  const isRepeated = children[0]?.element.repetition_type === 'REPEATED';
  return !isRepeated && element.name !== 'array' && element.name !== `${parent.element.name}_tuple`;
}

function levelsOf(path: readonly SchemaTree[]): Pick<ParquetColumn, 'itemLevels' | 'valueLevel'> {
  const itemLevels: number[] = [];
  let valueLevel = 0;
  for (const { element } of path.slice(1)) {
    if (element.repetition_type !== 'REQUIRED') valueLevel++;
    if (element.repetition_type === 'REPEATED') itemLevels.push(valueLevel);
  }
  return { itemLevels, valueLevel };
}

/** Parquet has no tensors, no lists of fixed size and no durations. Arrow's writers note them in a schema of their own. */
function withArrowTypes(columns: ParquetColumn[], encoded: string | undefined): ParquetColumn[] {
  const schema = encoded ? decodeSchemaMessage(Buffer.from(encoded, 'base64')) : undefined;
  const originals = new Map(arrowColumns(schema?.fields ?? []).map((column) => [column.name, column]));
  return columns.map((column) => {
    const original = originals.get(column.name);
    if (original?.fault) return { ...column, fault: original.fault };
    if (original?.shape.length !== column.shape.length) return column;
    return { ...column, shape: original.shape, tensor: original.tensor, unit: column.unit ?? original.unit };
  });
}
