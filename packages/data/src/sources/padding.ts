import type { IoThreads } from '#native';
import { checkKeys, isObject } from '#support';
import type { Plan } from '../order/planner.js';
import { type AnyFields, elementCount, fieldsWhere, isList, mapValues, zeroOf } from '../storage/fields.js';
import type { ListColumn } from '../storage/list-column.js';
import { encodeValue } from '../storage/values.js';
import type { PaddedRows, Padding } from './source.js';

/** Each batch of a load starts at a multiple of this many values, so that it is as aligned as any vector type needs. */
const ALIGNMENT = 128;

/** The bytes of the value that pads each field of lists, from the option `padValue`. */
export function checkPadValues(padValue: unknown, fields: AnyFields): Record<string, Uint8Array> {
  const lists = fieldsWhere(fields, isList);
  if (padValue !== undefined && Object.keys(lists).length === 0)
    throw new TypeError('padValue is for lists of varying length, and the source has no such field');
  if (isObject(padValue)) checkKeys('padValue', padValue, Object.keys(lists));
  return mapValues(lists, ({ dtype }, name) => {
    const value = isObject(padValue)
      ? Object.hasOwn(padValue, name)
        ? padValue[name]
        : undefined
      : padValue;
    return value === undefined ? zeroOf(dtype) : encodeValue(`padValue of ${name}`, value, dtype);
  });
}

/** Measures a plan's lists, and lays its batches out one after the other, each as wide as its own longest row. */
export async function padLists(
  column: ListColumn,
  ioThreads: IoThreads,
  plan: Plan,
  padding: Uint8Array,
): Promise<{ rows: PaddedRows; lengths: Int32Array; batches: Padding[] }> {
  const { dtype, shape: itemShape } = column.item;
  const measured = await column.lengths(ioThreads, plan.samples);
  const lengths = measured.length === plan.rows ? measured : new Int32Array(plan.rows);
  if (lengths !== measured) lengths.set(measured);
  const starts = new Float64Array(measured.length);
  let row = 0;
  let end = 0;
  const batches = plan.batches.map(({ rows, samples: { count } }) => {
    // The consumer may change its copy.
    const own = lengths.slice(row, row + rows);
    const width = longestOf(own);
    const stride = width * elementCount(itemShape);
    const start = Math.ceil(end / ALIGNMENT) * ALIGNMENT;
    for (let i = 0; i < count; i++) starts[row + i] = start + i * stride;
    row += rows;
    end = start + rows * stride;
    return { start, shape: [rows, width, ...itemShape], lengths: own };
  });
  const placed = column.placed({ lengths: measured, starts, padding });
  const rows = { dtype, shape: [end], column: placed, samples: plan.samples, capacity: capacityFor(end) };
  return { rows, lengths, batches };
}

export function longestOf(lengths: Int32Array): number {
  let longest = 0;
  for (let i = 0; i < lengths.length; i++) longest = Math.max(longest, lengths[i] as number);
  return longest;
}

/**
 * Loads of lists all differ in size, and a device's pool reuses only memory of nearly the same size. So they take a
 * power of two, or if they are large, one of four sizes between two powers.
 */
function capacityFor(values: number): number {
  const power = 2 ** Math.ceil(Math.log2(Math.max(values, 1024)));
  const step = power <= 2 ** 22 ? power : power / 8;
  return Math.max(1, Math.ceil(values / step)) * step;
}
