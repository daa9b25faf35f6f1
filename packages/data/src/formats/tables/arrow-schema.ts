import { type DataType, type Field, type IntType, Type } from '@uwdata/flechette';
import type { DType } from '#support';
import { type FileColumn, unsupported } from './schema.js';

/** A column, and which member to take of each struct on the way to it. The table is the first struct. */
export interface ArrowColumn extends FileColumn {
  members: number[];
}

const FLOATS = ['f16', 'f32', 'f64'] as const;

export function integerDType({ signed, bitWidth }: IntType): DType {
  return `${signed ? 'i' : 'u'}${bitWidth}`;
}

export function arrowColumns(fields: readonly Field[]): ArrowColumn[] {
  return fields.flatMap(({ name, type }, i) => columnsOf(type, name ?? '', [i], []));
}

function columnsOf(
  type: DataType,
  name: string,
  members: number[],
  shape: FileColumn['shape'],
): ArrowColumn[] {
  const column = (item: FileColumn['item']) => [{ name, item, shape, members }];
  switch (type.typeId) {
    case Type.Null:
      return column('null');
    case Type.Bool:
      return column('bool');
    case Type.Int:
      return column(integerDType(type));
    case Type.Float:
      return column(FLOATS[type.precision]);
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
      return columnsOf(type.children[0].type, name, members, [...shape, null]);
    case Type.FixedSizeList:
      return columnsOf((type.children[0] as Field).type, name, members, [...shape, type.stride]);
    case Type.Struct:
      return type.children.flatMap((child, i) =>
        columnsOf(child.type, `${name}.${child.name ?? ''}`, [...members, i], shape),
      );
    default: {
      const [kind = 'unknown'] = Object.entries(Type).find(([, id]) => id === type.typeId) ?? [];
      return [{ ...unsupported(name, kind.toLowerCase()), members }];
    }
  }
}
