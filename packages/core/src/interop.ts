// Adopting what another library or process made.

import {
  checkFlag,
  checkFunction,
  checkHandle,
  checkOptions,
  type DType,
  dtypes,
  expectation,
  GpuError,
  isArrayOf,
} from '#support';
import { DeviceBuffer } from './buffer.js';
import { native } from './driver.js';
import type { Context } from './engine/context.js';
import { Lane } from './engine/lane.js';
import { Marker } from './engine/marker.js';
import { NativeEvent } from './engine/native-event.js';
import { GpuEvent } from './event.js';
import { inCallersContext } from './operations/user-code.js';
import { layoutOf, type Shape } from './shape.js';
import { Stream } from './stream.js';

/** The options of `device.wrapStream` and `device.wrapEvent`. */
export interface WrapOptions {
  /** Whether closing the wrapper destroys the native object. False by default. */
  owning?: boolean | undefined;
}

/** The options of `device.wrapBuffer`. */
export interface WrapBufferOptions {
  /** Called once, when the buffer has been closed and its last command has ended. */
  release?: ((pointer: bigint) => unknown) | undefined;
}

const IPC_BYTES = 64;

/** @internal */
export function wrapStream(context: Context, handle: bigint, options: WrapOptions | undefined): Stream {
  context.assertUsable('wrapStream');
  checkHandle('handle', handle, context.capabilities.blockingStreams ? 0n : 1n); // 0 is CUDA's legacy stream.
  const owning = checkFlag('owning', checkOptions('wrapStream', options, ['owning']).owning, false);
  const id = context.call(() => native.wrapStream(context.id, handle, owning));
  return new Stream(new Lane(context, id), undefined, owning);
}

/** @internal */
export function wrapEvent(context: Context, handle: bigint, options: WrapOptions | undefined): GpuEvent {
  context.assertUsable('wrapEvent');
  checkHandle('handle', handle);
  const owning = checkFlag('owning', checkOptions('wrapEvent', options, ['owning']).owning, false);
  const event = NativeEvent.adopt(context, () => native.wrapEvent(context.id, handle, owning));
  // Its flags cannot be read back, so it is the driver that refuses to time an untimed one.
  return new GpuEvent(
    new Marker(context, { timing: true, blockingSync: false, interprocess: false }, event, owning),
  );
}

/** @internal */
export function importEvent(context: Context, bytes: Uint8Array): GpuEvent {
  context.assertUsable('importEvent');
  if (!isArrayOf('u8', bytes)) throw new TypeError(expectation('bytes', 'a Uint8Array', bytes));
  if (!context.capabilities.interprocessEvents) {
    throw new GpuError('UNSUPPORTED', 'OpenCL has no interprocess events', { operation: 'importEvent' });
  }
  if (bytes.length !== IPC_BYTES)
    throw new RangeError(expectation('the length of bytes', `${IPC_BYTES}`, bytes.length));
  const event = NativeEvent.adopt(context, () => native.importEvent(context.id, bytes));
  return new GpuEvent(new Marker(context, { timing: false, blockingSync: false, interprocess: true }, event));
}

/** Nobody is waiting for a `release`, so its failure can only be a warning. */
function releaseQuietly(release: (pointer: bigint) => unknown, pointer: bigint): () => void {
  return inCallersContext(async () => {
    try {
      await release(pointer);
    } catch (cause) {
      process.emitWarning(new Error(`The release function of a wrapped buffer failed: ${cause}`, { cause }));
    }
  });
}

/** @internal */
export function wrapBuffer<D extends DType>(
  context: Context,
  pointer: bigint,
  dtype: D,
  shape: Shape,
  options: WrapBufferOptions | undefined,
): DeviceBuffer<D> {
  context.assertUsable('wrapBuffer');
  const layout = layoutOf(dtype, shape);
  const address = Number(checkHandle('pointer', pointer, layout.length > 0 ? 1n : 0n));
  if (address % dtypes[dtype].bytes !== 0)
    throw new RangeError(expectation('pointer', `aligned for ${dtype}`, pointer));
  const { release } = checkOptions('wrapBuffer', options, ['release']);
  const giveBack =
    release === undefined ? undefined : releaseQuietly(checkFunction('release', release), pointer);
  return new DeviceBuffer(dtype, layout, context.memory.wrap(address, layout.byteLength, giveBack));
}
