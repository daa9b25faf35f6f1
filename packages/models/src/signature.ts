// What a model takes and gives, and the checks of a run's buffers against that. PyTorch's compiled code trusts its
// inputs, and its optional checks leave out ranks and the axes that must be equal, so these are all that stands
// between a wrong shape and a wrong result.

import type { DeviceBuffer } from 'gpu-streams';
import { checkArray, checkString, expectation, show, wrongType } from '#support';
import type { ElementType } from './element-types.js';
import { EXPORT_HELPER, refusal } from './errors.js';
import type { LoadModelOptions, TensorInfo } from './options.js';

/** An axis whose size is `scale * n + offset` for a whole n, which all the axes with one `tie` share. */
export interface FreeAxis {
  /** What the file or the user calls it. */
  name: string | undefined;
  tie: string | undefined;
  min: number;
  max: number;
  scale: number;
  offset: number;
  /** Whether the user has named it, and so said that it equals the others of that name. */
  isNamedByUser?: boolean;
  /** Whether its size must follow from that of another axis, in a way that the file does not tell. */
  isOpen?: boolean;
  /** How the compiled code works n out from the size, in floating point. */
  solve?: ((size: number) => number) | undefined;
}

/** The values that a tensor of indices may hold. */
export interface IndexRange {
  min: number;
  max: number;
}

type Layout = Pick<DeviceBuffer, 'dtype' | 'shape'>;

export type Axis = number | FreeAxis;

/** An input or output. Whatever the file does not tell is undefined. */
export interface Port {
  name: string;
  type: ElementType | undefined;
  axes: Axis[] | undefined;
}

export interface InputPort extends Port {
  type: ElementType;
  /** Its place among the runtime's inputs. */
  position: number;
  /** The axes from the one that varies fastest in memory, if the model was not compiled for row-major order. */
  memoryOrder?: number[] | undefined;
  /** Whether the model may write to it. */
  isChanged?: boolean;
  indices?: IndexRange | undefined;
}

export interface Signature {
  inputs: readonly InputPort[];
  /** The inputs for which the model has a value. */
  optionalInputs: readonly InputPort[];
  outputs: readonly Port[];
  /** The indices that the model computes, which the runtime gives after the outputs. */
  computedIndices: readonly (IndexRange & { what: string })[];
  /** Whether equal shapes always give the same work on the device, as far as the file tells. */
  isRepeatable: boolean;
  cpuOperators?: readonly string[] | undefined;
}

/** The range that lies within all of these. */
export function narrowest(ranges: readonly IndexRange[]): IndexRange | undefined {
  if (ranges.length === 0) return undefined;
  return { min: Math.max(...ranges.map(({ min }) => min)), max: Math.min(...ranges.map(({ max }) => max)) };
}

export function freeAxis(details: Partial<FreeAxis> = {}): FreeAxis {
  return { name: undefined, tie: undefined, min: 0, max: Infinity, scale: 1, offset: 0, ...details };
}

export function infoOf({ name, type, axes }: Port): TensorInfo {
  const shape = axes?.map((axis) => (typeof axis === 'number' ? axis : null));
  const names = axes?.map((axis) => (typeof axis === 'number' ? null : (axis.name ?? null)));
  return Object.freeze({
    name,
    dtype: type?.dtype ?? null,
    shape: Object.freeze(shape ?? null),
    axes: Object.freeze(names ?? null),
  });
}

/** The sizes that the inputs' first axes admit. A vector of a fixed length holds settings, unless the model has only such. */
export function batchSizesOf(inputs: readonly Port[]): { min: number; max: number } {
  const byRow = inputs.filter(({ axes }) => !(axes?.length === 1 && typeof axes[0] === 'number'));
  const ranges = (byRow.length > 0 ? byRow : inputs.slice(0, 1)).map(({ axes: [first = freeAxis()] = [] }) =>
    typeof first === 'number' ? { min: first, max: first } : first,
  );
  return {
    min: Math.max(1, ...ranges.map(({ min }) => min)),
    max: Math.min(...ranges.map(({ max }) => max)),
  };
}

/** Names the free axes as the option `axes` says. */
export function nameAxes(
  inputs: readonly InputPort[],
  names: NonNullable<LoadModelOptions['axes']>,
): InputPort[] {
  if (checkArray('axes', names).length !== inputs.length) {
    throw new RangeError(expectation('axes', `one array for each of the ${inputs.length} inputs`, names));
  }
  return inputs.map((input, i) => {
    const given = checkArray(`axes[${i}]`, names[i] as readonly (string | null)[]);
    if (input.axes && given.length !== input.axes.length) {
      throw new RangeError(
        expectation(`axes[${i}]`, `one entry for each of ${input.axes.length} axes`, given),
      );
    }
    const axes = given.map((entry, at) => {
      const axis = input.axes?.[at] ?? freeAxis();
      const name = entry === null ? undefined : checkString(`axes[${i}][${at}]`, entry);
      return typeof axis === 'number' ? axis : { ...axis, name, isNamedByUser: name !== undefined };
    });
    return { ...input, axes };
  });
}

/** Refuses a model with an open axis, unless the user has said that it equals one which is not. */
export function checkNoOpenAxes(inputs: readonly InputPort[]): void {
  const free = inputs.flatMap(({ name: input, axes = [] }) =>
    axes.flatMap((axis, at) => (typeof axis === 'number' ? [] : { ...axis, input, at })),
  );
  const settled = new Set(free.flatMap((axis) => (axis.isNamedByUser && !axis.isOpen ? axis.name : [])));
  const open = free.find(({ isOpen, name }) => isOpen && !settled.has(name));
  if (!open) return;
  throw refusal(
    'UNSUPPORTED',
    `the size of axis ${open.at} of its input ${open.input} follows from another axis, and the file does not tell how`,
    { remedy: `${EXPORT_HELPER}, or give it the name of the axis that it equals in the option axes` },
  );
}

/** Throws unless each buffer has its input's dtype and a shape that the model was made for. */
export function checkInputs(ports: readonly InputPort[], buffers: readonly Layout[]): void {
  const bound = new Map<string, { n: number; where: string }>();
  const match = (key: string, size: number, where: string, scale = 1, offset = 0) => {
    const first = bound.get(key);
    if (!first) return void bound.set(key, { n: (size - offset) / scale, where });
    const wanted = scale * first.n + offset;
    if (size !== wanted) throw new RangeError(expectation(where, `${wanted}, to match ${first.where}`, size));
  };
  for (const [i, port] of ports.entries()) {
    const buffer = buffers[i] as Layout;
    const what = `input ${port.name}`;
    checkFixedParts(what, port, buffer);
    for (const [at, axis] of port.axes?.entries() ?? []) {
      if (typeof axis === 'number') continue;
      const size = buffer.shape[at] as number;
      const where = `axis ${at} of ${what}`;
      if (axis.tie !== undefined) match(axis.tie, size, where, axis.scale, axis.offset);
      checkSize(axis, size, where);
      if (axis.isNamedByUser) match(`named ${axis.name}`, size, where);
    }
  }
}

function checkSize({ min, max, scale, offset, solve }: FreeAxis, size: number, where: string): void {
  if (size < min || size > max) {
    const range = max === Infinity ? `at least ${min}` : `from ${min} to ${max}`;
    throw new RangeError(expectation(where, range, size));
  }
  const n = (size - offset) / scale;
  if (!Number.isInteger(n)) {
    const wanted = `a multiple of ${scale}${offset === 0 ? '' : `, plus ${offset}`}`;
    throw new RangeError(expectation(where, wanted, size));
  }
  if (solve && Math.trunc(solve(size)) !== n) {
    throw new RangeError(
      `PyTorch's compiled code rounds wrongly when it divides ${size}, the size of ${where}, by ${scale}`,
    );
  }
}

/** Throws unless the buffer has the port's dtype, rank and fixed sizes, as far as those are known. */
export function checkFixedParts(
  what: string,
  { type, axes }: Omit<Port, 'name'>,
  { dtype, shape }: Layout,
): void {
  if (type && dtype !== type.dtype) {
    throw wrongType(`the dtype of ${what}`, show(type.dtype), dtype);
  }
  if (!axes) return;
  if (
    axes.length !== shape.length ||
    axes.some((axis, at) => typeof axis === 'number' && axis !== shape[at])
  ) {
    const wanted = axes.map((axis) => (typeof axis === 'number' ? axis : 'any')).join(', ');
    throw new RangeError(`Expected the shape of ${what} to be [${wanted}], but got [${shape.join(', ')}]`);
  }
}

/** The strides, in elements, of a dense tensor whose axes lie in memory in this order, fastest first. */
export function stridesOf(shape: readonly number[], memoryOrder: readonly number[]): number[] {
  const strides = shape.map(() => 0);
  let stride = 1;
  for (const axis of memoryOrder) {
    strides[axis] = stride;
    stride *= shape[axis] as number;
  }
  return strides;
}
