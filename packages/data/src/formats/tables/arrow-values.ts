// Copies the values of Arrow arrays to a column's builder.

import { type IntType, Type } from '@uwdata/flechette';
import { type ArrowArray, offsetsOf } from './arrow-arrays.js';
import type { ArrowBuffer } from './arrow-buffer.js';
import { integerDType } from './arrow-schema.js';
import type { ColumnBuilder } from './column-builder.js';
import { damaged, signedOf } from './reader.js';

/** Adds an array's values from `start` up to `end`. */
export type Copy = (start: number, end: number) => void;

/** A view is four 32-bit numbers: a length, a prefix, a buffer and an offset. Short values take the place of the last three. */
const VIEW_BYTES = 16;
const MAX_INLINE_BYTES = 12;

/** `members` picks one member of each struct, and `axis` counts the lists around the array. */
export function copierOf(
  array: ArrowArray,
  members: readonly number[],
  builder: ColumnBuilder,
  axis = 0,
): Copy {
  const { validity, length } = array;
  const copyValid = validCopierOf(array, members, builder, axis);
  return (start, end) => {
    if (end < start || end > length) throw damaged('an offset or index is out of range');
    let first = start;
    for (let i = start; validity && i < end; i++) {
      if (validity.bit(i)) continue;
      if (i > first) copyValid(first, i);
      builder.addNull(axis);
      first = i + 1;
    }
    if (end > first) copyValid(first, end);
  };
}

function each(copyOne: (index: number) => void): Copy {
  return (start, end) => {
    for (let i = start; i < end; i++) copyOne(i);
  };
}

function validCopierOf(
  array: ArrowArray,
  members: readonly number[],
  builder: ColumnBuilder,
  axis: number,
): Copy {
  const { type, children } = array;
  const [first, second] = array.buffers as [ArrowBuffer, ArrowBuffer];
  const offsets = offsetsOf(type) ?? 'i32';
  const lists = (startOf: (index: number) => number, endOf: (index: number, start: number) => number) => {
    const copyItems = copierOf(children[0] as ArrowArray, members, builder, axis + 1);
    return each((i) => {
      const start = startOf(i);
      const end = endOf(i, start);
      copyItems(start, end);
      builder.endList(axis, end - start);
    });
  };
  const offsetOf = (i: number) => first.count(i, offsets);

  switch (type.typeId) {
    case Type.Null:
      return each(() => builder.addNull(axis));
    case Type.Bool:
      return each((i) => builder.addValue(first.bit(i)));
    case Type.Decimal: {
      const size = type.bitWidth / 8;
      return each((i) => builder.addDecimal(signedOf(Buffer.from(first.bytes(i * size, size)).reverse())));
    }
    case Type.Date:
    case Type.Time:
    case Type.Timestamp:
    case Type.Duration:
    case Type.Int:
    case Type.Float: {
      const size = type.values.BYTES_PER_ELEMENT;
      return (start, end) => builder.addValues(first.bytes(start * size, (end - start) * size));
    }
    case Type.Utf8:
    case Type.LargeUtf8:
    case Type.Binary:
    case Type.LargeBinary:
      return each((i) => {
        const start = offsetOf(i);
        builder.addText(second.bytes(start, offsetOf(i + 1) - start));
      });
    case Type.FixedSizeBinary:
      return each((i) => builder.addText(first.bytes(i * type.stride, type.stride)));
    case Type.Utf8View:
    case Type.BinaryView:
      return each((i) => builder.addText(viewed(array, i)));
    case Type.List:
    case Type.LargeList:
      return lists(offsetOf, (i) => offsetOf(i + 1));
    case Type.ListView:
    case Type.LargeListView:
      return lists(offsetOf, (i, start) => start + second.count(i, offsets));
    case Type.FixedSizeList:
      return lists(
        (i) => i * type.stride,
        (_, start) => start + type.stride,
      );
    case Type.Struct:
      return copierOf(children[members[0] as number] as ArrowArray, members.slice(1), builder, axis);
    case Type.Dictionary: {
      const dtype = integerDType(type.indices);
      const pieces = children.map((piece) => ({ ...piece, copy: copierOf(piece, members, builder, axis) }));
      return each((i) => {
        let index = first.count(i, dtype);
        for (const { length, copy } of pieces) {
          if (index < length) return copy(index, index + 1);
          index -= length;
        }
        throw damaged('an index is past the end of its dictionary');
      });
    }
    case Type.RunEndEncoded: {
      const [ends, values] = children as [ArrowArray, ArrowArray];
      const copy = copierOf(values, members, builder, axis);
      return each((i) => {
        const run = runOf(ends, i);
        copy(run, run + 1);
      });
    }
    default:
      throw new Error('it changed while it was being read');
  }
}

function viewed({ buffers }: ArrowArray, index: number): Uint8Array {
  const views = buffers[0] as ArrowBuffer;
  const length = views.count(4 * index, 'i32');
  if (length <= MAX_INLINE_BYTES) return views.bytes(VIEW_BYTES * index + 4, length);
  const values = buffers[1 + views.count(4 * index + 2, 'i32')];
  if (!values) throw damaged('a view points into no buffer');
  return values.bytes(views.count(4 * index + 3, 'i32'), length);
}

/** The first run that ends after `index`. */
function runOf({ type, buffers, length }: ArrowArray, index: number): number {
  const dtype = integerDType(type as IntType);
  let [low, high] = [0, length];
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    if ((buffers[0] as ArrowBuffer).count(middle, dtype) > index) high = middle;
    else low = middle + 1;
  }
  return low;
}
