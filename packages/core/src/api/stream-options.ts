import type { AbortOptions, ArrayOf, DType } from '#support';
import type { Shape } from '../memory/shape.js';
import type { DeviceBuffer } from './buffer.js';
import type { GpuEvent } from './event.js';

/** The options of `device.createStream`. */
export interface StreamOptions {
  /** What traces call the stream. */
  name?: string | undefined;
  /** A hint, or the driver's own integer, where lower runs sooner. `normal` by default. */
  priority?: 'high' | 'normal' | 'low' | number | undefined;
  /** False makes the stream synchronize with CUDA's legacy stream, which other libraries may use. True by default. */
  nonBlocking?: boolean | undefined;
  /**
   * On CUDA, lets launches that are waiting in a burst go to the driver in groups of 16 to 64, which is faster. An
   * event is then reached with its whole group, so perhaps late. On OpenCL it changes nothing. False by default.
   */
  batchLaunches?: boolean | undefined;
}

/** The option that every command takes. */
export interface CommandOptions {
  /** Events that must be reached first. If one has failed, the command is skipped. */
  waitFor?: readonly GpuEvent[] | undefined;
}

/** The options of `stream.write`. */
export interface WriteOptions extends CommandOptions {
  /** A promise to leave the array alone until the command's event, so that it need not be copied at the call. */
  borrow?: boolean | undefined;
}

/** The options of `stream.upload`. */
export interface UploadOptions<D extends DType = DType> extends WriteOptions {
  /** By default the array's length. */
  shape?: Shape | undefined;
  /** By default the array's. Give it for `f16` or `bf16` in a `Uint16Array`. */
  dtype?: D | undefined;
}

/** The dtype that `stream.upload` gives an array of type `A`. */
export type DTypeOf<A> = A extends Uint16Array
  ? 'u16'
  : { [D in DType]: A extends ArrayOf<D> ? D : never }[DType];

/** The options of the commands that carry a value. */
export interface ResultOptions extends CommandOptions, AbortOptions {}

/** The options of `stream.read`. */
export interface ReadOptions<D extends DType = DType> extends ResultOptions {
  /** The array to fill, in place of a new one. */
  into?: ArrayOf<D> | undefined;
}

/** What the host will do with a mapped array. */
export type MapMode = 'read' | 'write' | 'readwrite';

/** The options of `stream.free`. */
export interface FreeOptions extends CommandOptions {
  /** Runs when all earlier use has ended, even if the command is skipped. It takes the place of a wrapped buffer's `release`. */
  callback?: ((pointers: bigint[]) => unknown) | undefined;
}

/** The buffers that another library's work uses. */
export interface ExternalAccess {
  /** Those that it only reads. Other streams may read them meanwhile. */
  reads?: readonly DeviceBuffer[] | undefined;
  /** Those that it may write, whether or not it also reads them. */
  writes?: readonly DeviceBuffer[] | undefined;
  /** Those of which it writes every byte and reads none. They need no clearing, and may be spoilt beforehand. */
  overwrites?: readonly DeviceBuffer[] | undefined;
}
