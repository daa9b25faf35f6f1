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
  INTERNAL,
  isArrayOf,
  wrongType,
} from '#support';
import { inCallersContext } from '../commands/user-code.js';
import { NativeEvent, TIMED, UNTIMED } from '../driver/native-event.js';
import { adoptStream } from '../driver/streams.js';
import type { Engine } from '../engine/engine.js';
import { Marker } from '../engine/marker.js';
import type { Memory } from '../memory/memory.js';
import { formatOf, type Shape } from '../memory/shape.js';
import { View } from '../memory/view.js';
import { DeviceBuffer } from './buffer.js';
import { GpuEvent } from './event.js';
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
export function wrapStream(engine: Engine, handle: bigint, options: WrapOptions | undefined): Stream {
  const { connection } = engine;
  const owning = checkFlag('owning', checkOptions('wrapStream', options, ['owning']).owning, false);
  connection.assertUsable('wrapStream');
  checkHandle('handle', handle, connection.capabilities.blockingStreams ? 0n : 1n); // 0 is CUDA's legacy stream.
  return new Stream(
    INTERNAL,
    engine,
    { wrapped: adoptStream(connection, handle, owning) },
    undefined,
    owning,
  );
}

/** @internal */
export function wrapEvent(engine: Engine, handle: bigint, options: WrapOptions | undefined): GpuEvent {
  const owning = checkFlag('owning', checkOptions('wrapEvent', options, ['owning']).owning, false);
  engine.connection.assertUsable('wrapEvent');
  const event = NativeEvent.wrap(engine.connection, checkHandle('handle', handle), owning);
  // Its flags cannot be read back, so it is the driver that refuses to time an untimed one.
  return GpuEvent.of(new Marker(engine, TIMED, event, owning));
}

/** @internal */
export function importEvent(engine: Engine, bytes: Uint8Array): GpuEvent {
  const { connection } = engine;
  connection.assertUsable('importEvent');
  if (!isArrayOf('u8', bytes)) throw wrongType('bytes', 'a Uint8Array', bytes);
  if (!connection.capabilities.interprocessEvents) {
    throw new GpuError('UNSUPPORTED', 'OpenCL has no interprocess events', { operation: 'importEvent' });
  }
  if (bytes.length !== IPC_BYTES)
    throw new RangeError(expectation('the length of bytes', `${IPC_BYTES}`, bytes.length));
  return GpuEvent.of(
    new Marker(engine, { ...UNTIMED, interprocess: true }, NativeEvent.import(connection, bytes)),
  );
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
  memory: Memory,
  pointer: bigint,
  dtype: D,
  shape: Shape,
  options: WrapBufferOptions | undefined,
): DeviceBuffer<D> {
  const format = formatOf(dtype, shape);
  const address = Number(checkHandle('pointer', pointer, format.length > 0 ? 1n : 0n));
  if (address % dtypes[dtype].bytes !== 0)
    throw new RangeError(expectation('pointer', `aligned for ${dtype}`, pointer));
  const { release } = checkOptions('wrapBuffer', options, ['release']);
  const giveBack =
    release === undefined ? undefined : releaseQuietly(checkFunction('release', release), pointer);
  memory.engine.connection.assertUsable('wrapBuffer');
  return new DeviceBuffer(
    INTERNAL,
    new View(format, memory.wrap(address, format.byteLength, giveBack), false),
  );
}
