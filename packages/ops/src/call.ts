// What every operation does with its arguments.
import type { Device, DeviceBuffer, DType, Kernel, Program, Signature, Stream } from 'gpu-streams';
import { declaredAddress, type ForeignDevice, foreignDevice } from '#foreign';
import { checkChoice, expectation } from '#support';
import { FLOATS, MAX_BLOCK } from './prelude.js';

/** The dtypes that operations compute on. They sum in f32. */
export type FloatDType = 'f16' | 'bf16' | 'f32';

/** The option of an operation that gives floats. */
export interface IntoOptions<D extends DType = FloatDType> {
  /** A buffer to fill in place of a new one. It has the result's shape, and overlaps no input. */
  into?: DeviceBuffer<D> | undefined;
}

/** The longest axis that an operation runs along. */
const MAX_WIDTH = 2 ** 31 - 2 ** 14;

export const nextPowerOfTwo = (count: number) => (count > 1 ? 2 ** (32 - Math.clz32(count - 1)) : 1);

/** The compiled operations of one device. */
export class Context {
  readonly device: Device;
  readonly #checks: ForeignDevice;
  readonly #program: Program;
  readonly #kernels = new Map<string, Kernel>();

  constructor(program: Program) {
    this.device = program.device;
    this.#checks = foreignDevice('loadOps', this.device);
    this.#program = program;
  }

  has(name: string): boolean {
    return this.#program.kernelNames.includes(name);
  }

  kernel<const S extends Signature>(name: string, signature: S): Kernel<S> {
    const kernel = this.#kernels.get(name) ?? this.#program.kernel(name, signature as Signature);
    this.#kernels.set(name, kernel);
    return kernel as Kernel<S>;
  }

  /** A power of two for a group that has `work` for so many work-items. A CPU's barriers are slow, so its groups are small. */
  block(kernel: Kernel<Signature>, work: number): number {
    if (this.device.info.kind === 'cpu') return 8;
    return Math.min(
      nextPowerOfTwo(Math.max(work, 32)),
      MAX_BLOCK,
      2 ** Math.floor(Math.log2(kernel.maxBlockThreads)),
    );
  }

  input(operation: string, stream: Stream, name: string, value: unknown): DeviceBuffer {
    this.#checks.checkStream(operation, stream);
    return this.#checks.checkBuffer(name, value);
  }

  /** Checks an input of floats, and gives it as `rows` rows along its last axis. */
  rowsOf(operation: string, stream: Stream, name: string, value: unknown) {
    const { dtype, shape } = this.input(operation, stream, name, value);
    checkChoice(`the dtype of ${name}`, dtype, FLOATS);
    const width = shape.at(-1);
    if (width === undefined || width > MAX_WIDTH)
      throw new RangeError(
        expectation(`the shape of ${name}`, `one whose last axis has at most ${MAX_WIDTH} values`, shape),
      );
    return { width, rows: shape.slice(0, -1).reduce((count, size) => count * size, 1) };
  }

  /** Has `enqueue` fill `into`, which may have any of `allowed`, or else a new buffer of the first of them. */
  output<D extends DType>(
    { name = 'into', into, allowed, shape, others }: Output,
    enqueue: (output: DeviceBuffer<D>) => void,
  ): DeviceBuffer<D> {
    if (into !== undefined) {
      const given = this.#checks.checkBuffer(name, into);
      checkChoice(`the dtype of ${name}`, given.dtype, allowed);
      if (given.shape.length !== shape.length || given.shape.some((size, axis) => size !== shape[axis]))
        throw new RangeError(expectation(`the shape of ${name}`, `[${shape.join(', ')}]`, given.shape));
      if (others.some((other) => overlap(other, given)))
        throw new RangeError(`${name} overlaps another buffer of the call`);
    }
    const output = (into ?? this.device.alloc(allowed[0] as DType, shape)) as DeviceBuffer<D>;
    try {
      enqueue(output);
      return output;
    } catch (error) {
      if (into === undefined) output.close();
      throw error;
    }
  }
}

interface Output {
  name?: string;
  into: unknown;
  allowed: readonly DType[];
  shape: readonly number[];
  /** What it must not overlap. */
  others: readonly DeviceBuffer[];
}

/** A result has its input's dtype, unless it goes into a buffer of other floats. */
export const floatsLike = ({ dtype }: DeviceBuffer) => [dtype, ...FLOATS.filter((other) => other !== dtype)];

function overlap(a: DeviceBuffer, b: DeviceBuffer): boolean {
  const distance = Number(declaredAddress(b) - declaredAddress(a));
  return distance < a.byteLength && -distance < b.byteLength;
}
