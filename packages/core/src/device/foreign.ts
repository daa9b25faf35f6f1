// How the package's other parts put a foreign call on a stream. Users cannot import this.

import { type DType, INTERNAL, onAbort, pace, rethrowWithAwaiters, wrongType } from '#support';
import { DeviceBuffer, type SharedBuffer } from '../api/buffer.js';
import { type CommandResult, ResultPromise } from '../api/command-result.js';
import type { GpuEvent } from '../api/event.js';
import { Stream } from '../api/stream.js';
import type { CommandOptions, ResultOptions } from '../api/stream-options.js';
import { checkBuffer } from '../commands/arguments.js';
import { Foreign, type ForeignCall, type ForeignTarget } from '../commands/foreign.js';
import { UnmapBuffer } from '../commands/unmap.js';
import { guarded } from '../engine/deadlock.js';
import { allEnded, throwIfFailed } from '../engine/wait.js';
import { addressOf } from '../memory/allocation.js';
import { Contents } from '../memory/contents.js';
import { formatOf } from '../memory/shape.js';
import { VIEW, View } from '../memory/view.js';
import { Device } from './device.js';

export type { ForeignCall, ForeignTarget } from '../commands/foreign.js';

/** Queues `call` as a command of `stream`, ordered, tracked and traced like any other. */
export function enqueueForeign(stream: Stream, call: ForeignCall, options?: CommandOptions): GpuEvent {
  const submitter = Stream.submitterOf(stream);
  const operation = new Foreign(submitter.engine.connection, call);
  return submitter.submit(operation, submitter.waitListOf(operation, options));
}

/** Like `buffer.pointer`, but it clears nothing. So the memory may be used only by a command that declares it. */
export function declaredAddress(buffer: DeviceBuffer): bigint {
  return BigInt(addressOf(buffer[VIEW]));
}

/** An object that stands for a buffer's memory, and is the same for all its views. */
export function memoryOf(buffer: DeviceBuffer): object {
  return buffer[VIEW].allocation;
}

/**
 * Has native code write to `target`, which must have been allocated with `zero: false`. `write` gets an array that starts
 * where `target` does, but may be shorter. The memory is mapped on one stream and unmapped on the one that uses it next.
 */
export async function fillShared<T>(
  target: SharedBuffer,
  [mapStream, nextStream]: readonly [Stream, Stream],
  write: (start: ArrayBufferView) => Promise<T>,
): Promise<{ result: T; unmapped: GpuEvent }> {
  // V8 counts a mapped array's bytes, and collects its whole heap after every 64 MB of them. Where shared memory is
  // plain host memory, mapping one element is enough to keep it there.
  const isHostMemory = target.device.capabilities.sharedIsHostMemory;
  const part = isHostMemory ? target.subarray(0, Math.min(target.length, 1)) : target;
  const result = await write(await mapStream.mapBuffer(part, 'write'));
  // Unlike `unmapBuffer`, this knows that no I/O has the array, so the memory need not wait for a garbage collection.
  const submitter = Stream.submitterOf(nextStream);
  const unmapped = submitter.submit(new UnmapBuffer(submitter.engine.connection, part, false), undefined);
  return { result, unmapped };
}

/** A foreign call that has a value once it is over, which may be before the device has done its work. */
export interface ValuedCall<T> extends ForeignCall {
  start(target: ForeignTarget): Promise<T>;
  /** Gets a value that nobody will, because the result has already been rejected. */
  discard(value: T): void;
}

/** Like {@link enqueueForeign}, and gives the promise of the call's value. An abort ends only the wait. */
export function callForeign<T>(
  stream: Stream,
  call: ValuedCall<T>,
  { waitFor, signal }: ResultOptions,
): CommandResult<T> {
  let offer: (value: T) => void;
  const start = (target: ForeignTarget) => call.start(target).then((value) => offer(value));
  const event = enqueueForeign(stream, { ...call, start }, { waitFor });
  const { command } = event;

  const outcome = new Promise<T>((resolve, reject) => {
    const refuse = (error: unknown) => {
      stopListening?.();
      offer = call.discard;
      reject(error);
    };
    const stopListening = signal && onAbort(signal, () => refuse(signal.reason));
    offer = (value) => {
      stopListening?.();
      resolve(value);
    };
    const onEnded = () => command.failure && refuse(command.failure.error);
    if (signal?.aborted) refuse(signal.reason);
    else if (command.ended) onEnded();
    else command.listen(onEnded);
  });

  const report = async (error: unknown) => {
    await pace();
    if (command.failure?.error === error) throwIfFailed(command);
    throw error;
  };
  const wait = () => guarded([command], outcome).catch(report).catch(rethrowWithAwaiters);
  return new ResultPromise(event, wait, (resolve, reject) => outcome.then(resolve, reject));
}

/** Waits for commands to end, whether or not they fail, and leaves their failures for others to see. */
export function whenEnded(events: readonly GpuEvent[], signal: AbortSignal | undefined): Promise<void> {
  return allEnded(
    events.map(({ command }) => command),
    signal,
  );
}

/** What another part of the package needs to keep native objects of its own on a device. */
export interface ForeignDevice {
  /** CUDA's compute capability, as in sm_90. */
  readonly architecture: number;
  /** Starts a native job with the device's id, and keeps the device from being freed under it. */
  call<T>(job: (device: number) => Promise<T>): Promise<T>;
  /** Runs a job that frees a native object, unless that has gone with the device. Never rejects. */
  release(job: () => Promise<void>): Promise<void>;
  /** A buffer as from `alloc` with `zero: false`, if idle memory can serve it without a call of the driver. */
  allocIdle(dtype: DType, shape: readonly number[]): DeviceBuffer | undefined;
  /** Runs `job` as a part of each `device.trim()`, until the returned function is called. */
  onTrim(job: () => Promise<void>): () => void;
  /** Throws unless `value` is a buffer that a command of this device may use. */
  checkBuffer(name: string, value: unknown): DeviceBuffer;
  /** Throws unless `value` is an open stream of this device. */
  checkStream(operation: string, value: unknown): void;
}

/** Throws unless `device` is open. `operation` is the call that errors name. */
export function foreignDevice(operation: string, device: unknown): ForeignDevice {
  if (!(device instanceof Device)) throw wrongType('device', 'a Device', device);
  const { connection } = device.engine;
  const memory = Device.memoryOf(device);
  connection.assertUsable(operation);
  return {
    architecture: connection.traits.architecture,
    async call(job) {
      connection.assertUsable(operation);
      return connection.guard(job(connection.id));
    },
    async release(job) {
      // After a fault, only closing the device frees anything.
      if (!connection.freed && !connection.fault) await connection.guard(job()).catch(() => {});
    },
    allocIdle(dtype, shape) {
      const format = formatOf(dtype, shape);
      const allocation = memory.allocateIdle(format.byteLength);
      const contents = new Contents(format.byteLength, false);
      return allocation && new DeviceBuffer(INTERNAL, new View(format, allocation, false, contents));
    },
    onTrim(job) {
      const trim = () => this.release(job);
      memory.trimmers.add(trim);
      return () => memory.trimmers.delete(trim);
    },
    checkBuffer(name, value) {
      checkBuffer(connection, name, value);
      return value as DeviceBuffer;
    },
    checkStream(name, value) {
      const submitter = Stream.submitterOf(value);
      connection.assertOwns(submitter.engine.connection, 'the stream');
      submitter.assertOpen(name);
    },
  };
}
