import { type DataType, type Field, type IntType, Type } from '@uwdata/flechette';
import { type DType, isCount } from '#support';
import { elementCount } from '../../storage/fields.js';
import { type FileColumn, MAX_NESTING, unsupported } from './schema.js';

/** A column, and which member to take of each struct on the way to it. The table is the first struct. */
export interface ArrowColumn extends FileColumn {
  members: number[];
}

const FLOATS = ['f16', 'f32', 'f64'] as const;
const UNITS = ['s', 'ms', 'us', 'ns'] as const;

export function integerDType({ signed, bitWidth }: IntType): DType {
  return `${signed ? 'i' : 'u'}${bitWidth}`;
}

export function arrowColumns(fields: readonly Field[]): ArrowColumn[] {
  return fields.flatMap((field, i) => columnsOfField(field, field.name ?? '', [i], []));
}

/** Adds what an extension type says of a tensor's shape. */
function columnsOfField(
  field: Field,
  name: string,
  members: number[],
  outer: FileColumn['shape'],
): ArrowColumn[] {
  if (members.length + outer.length > MAX_NESTING)
    throw new Error(`it is nested past the limit of ${MAX_NESTING} levels`);
  const columns = columnsOf(field.type, name, members, outer);
  const extension = field.metadata?.get('ARROW:extension:name') ?? '';
  if (!/^arrow\.\w+_shape_tensor$|^datasets\..*\.Array\dDExtensionType$/.test(extension)) return columns;
  const stated = JSON.parse(field.metadata?.get('ARROW:extension:metadata') || '{}');
  return columns.map((column) => {
    const misfit = { ...column, fault: `has a shape or permutation of ${extension} that is not supported` };
    if (extension === 'arrow.variable_shape_tensor') return stated.permutation ? misfit : column;
    if (Array.isArray(stated)) {
      const shape = [...outer, ...stated[0]];
      return shape.length === column.shape.length && shape.every((size) => size === null || isCount(size))
        ? { ...column, shape }
        : misfit;
    }
    const shape: number[] = stated.shape;
    const permutation: number[] = stated.permutation ?? [...shape.keys()];
    const isWhole = shape.every(isCount) && elementCount(shape) === column.shape.at(-1);
    const isPermutation =
      permutation.length === shape.length && shape.every((_, axis) => permutation.includes(axis));
    return isWhole && isPermutation ? { ...column, tensor: { shape, permutation } } : misfit;
  });
}

function columnsOf(
  type: DataType,
  name: string,
  members: number[],
  shape: FileColumn['shape'],
): ArrowColumn[] {
  const column = (item: FileColumn['item'], more?: Partial<FileColumn>) => [
    { name, item, shape, members, ...more },
  ];
  switch (type.typeId) {
    case Type.Null:
      return column('null');
    case Type.Bool:
      return column('bool');
    case Type.Int:
      return column(integerDType(type));
    case Type.Float:
      return column(FLOATS[type.precision]);
    case Type.Decimal:
      return column('f64', { scale: type.scale });
    case Type.Date:
      return type.unit === 0 ? column('i32', { unit: 'd' }) : column('i64', { unit: 'ms' });
    case Type.Time:
      return column(type.bitWidth === 32 ? 'i32' : 'i64', { unit: UNITS[type.unit] });
    case Type.Timestamp:
    case Type.Duration:
      return column('i64', { unit: UNITS[type.unit] });
    case Type.Utf8:
    case Type.LargeUtf8:
    case Type.Utf8View:
      return column('string');
    case Type.Binary:
    case Type.LargeBinary:
    case Type.BinaryView:
    case Type.FixedSizeBinary:
      return column('bytes');
    case Type.Dictionary:
      return columnsOf(type.dictionary, name, members, shape);
    case Type.RunEndEncoded:
      return columnsOf(type.children[1].type, name, members, shape);
    case Type.List:
    case Type.LargeList:
    case Type.ListView:
    case Type.LargeListView:
      return columnsOfField(type.children[0], name, members, [...shape, null]);
    case Type.FixedSizeList:
      return columnsOfField(type.children[0] as Field, name, members, [...shape, type.stride]);
    case Type.Struct:
      return type.children.flatMap((child, i) =>
        columnsOfField(child, `${name}.${child.name ?? ''}`, [...members, i], shape),
      );
    default: {
      const [kind = 'unknown'] = Object.entries(Type).find(([, id]) => id === type.typeId) ?? [];
      return [{ ...unsupported(name, kind.toLowerCase()), members }];
    }
  }
}
