// Finds the Arrow columns whose buffers are already what a data set reads.

import { isDeepStrictEqual } from 'node:util';
import { Type } from '@uwdata/flechette';
import { type DType, dtypes, isDType } from '#support';
import { elementCount, isExtra } from '../../storage/fields.js';
import { type ArrowArray, type ArrowBatch, offsetsOf } from './arrow-arrays.js';
import type { ArrowBuffer } from './arrow-buffer.js';
import type { ArrowColumn } from './arrow-schema.js';
import { PLACE_LENGTH, type Place, type PlacedColumn, type Places } from './places.js';
import { damaged, type TableFile } from './reader.js';
import { type ColumnPlan, isPermuted } from './schema.js';

/** Each batch adds to the time that every opening takes, so a file of many small ones is converted instead. */
const MAX_SMALL_BATCHES = 1024;
const SMALL_BATCH_BYTES = 8 * 1024;

interface Candidate extends PlacedColumn {
  column: ArrowColumn;
  numbers: number[];
}

export function locate(
  file: TableFile,
  batches: Iterable<ArrowBatch>,
  wanted: readonly [ColumnPlan, ArrowColumn][],
): Places {
  let candidates = wanted.flatMap(([{ field, lists }, column]): Candidate[] => {
    const dtype = isExtra(field) ? 'u8' : column.item;
    const isAsStored =
      isDType(dtype) &&
      isDeepStrictEqual(lists, column.shape) &&
      !isPermuted(column) &&
      !(isExtra(field) && lists.length > 0);
    return isAsStored ? [{ name: column.name, dtype, offsets: undefined, column, numbers: [] }] : [];
  });
  let count = 0;
  for (const batch of batches) {
    const isCrowded = ++count > Math.max(MAX_SMALL_BATCHES, file.size / SMALL_BATCH_BYTES);
    candidates = batch.isCompressed || isCrowded ? [] : candidates.filter((column) => place(column, batch));
    if (candidates.length === 0) break;
    file.advance(0);
  }
  const numbers = new Float64Array(candidates.length * count * PLACE_LENGTH);
  for (const [i, column] of candidates.entries()) numbers.set(column.numbers, i * count * PLACE_LENGTH);
  return { columns: candidates.map(({ name, dtype, offsets }) => ({ name, dtype, offsets })), numbers };
}

/** Notes the column's place in a batch, if it has no nulls there and is not encoded. */
function place(candidate: Candidate, batch: ArrowBatch): boolean {
  const { members, shape } = candidate.column;
  const rows = batch.length;
  const itemValues = elementCount(shape.map((size) => size ?? 1));
  let offsets: ArrowBuffer | undefined;
  /** How many rows, or items of a list of varying length, all arrays so far have. */
  let items = rows;
  let valuesPerItem = 1;
  const takeOffsets = ({ type, buffers }: ArrowArray) => {
    candidate.offsets = offsetsOf(type);
    offsets = buffers[0];
    return holds(offsets, rows + 1, candidate.offsets as DType);
  };
  const takeValues = (values: ArrowBuffer | undefined) => {
    if (!holds(values, items * itemValues, candidate.dtype)) return false;
    const found: Place = [rows, values.position, offsets?.position ?? 0, items];
    candidate.numbers.push(...found);
    return true;
  };

  for (let array: ArrowArray = batch, depth = 0; !array.validity; ) {
    const { type, buffers, children, length } = array;
    if (length < items * valuesPerItem) throw damaged('an array is shorter than its parent');
    switch (type.typeId) {
      case Type.Date:
      case Type.Time:
      case Type.Timestamp:
      case Type.Duration:
      case Type.Int:
      case Type.Float:
        return takeValues(buffers[0]);
      case Type.Utf8:
      case Type.LargeUtf8:
      case Type.Binary:
      case Type.LargeBinary:
        items = (buffers[1] as ArrowBuffer).storedBytes;
        return takeOffsets(array) && takeValues(buffers[1]);
      case Type.List:
      case Type.LargeList:
        if (!takeOffsets(array)) return false;
        array = children[0] as ArrowArray;
        items = array.length;
        break;
      case Type.FixedSizeList:
        valuesPerItem *= type.stride;
        array = children[0] as ArrowArray;
        break;
      case Type.Struct:
        array = children[members[depth++] as number] as ArrowArray;
        break;
      default:
        return false;
    }
  }
  return false;
}

function holds(buffer: ArrowBuffer | undefined, count: number, dtype: DType): buffer is ArrowBuffer {
  const { bytes } = dtypes[dtype];
  return buffer !== undefined && buffer.storedBytes >= count * bytes && buffer.position % bytes === 0;
}
