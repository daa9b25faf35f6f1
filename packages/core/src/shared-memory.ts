// The stream commands that change who may use a buffer: mapping, unmapping and freeing.

import { constants } from 'node:buffer';
import {
  type ArrayOf,
  checkChoice,
  checkFunction,
  checkSignal,
  type DType,
  expectation,
  GpuError,
} from '#support';
import { checkBuffer, checkOpenBuffer, type DeviceBuffer, SharedBuffer } from './buffer.js';
import { type CommandResult, resultOf } from './command-result.js';
import { NOTHING } from './engine/operation.js';
import type { GpuEvent } from './event.js';
import { Mapping } from './memory/mapping.js';
import { callbackOperation } from './operations/user-code.js';
import type { CommandOptions, FreeOptions, MapMode, ResultOptions } from './stream-options.js';
import type { Submitter } from './submitter.js';

function checkShared(buffer: unknown): void {
  if (!(buffer instanceof SharedBuffer)) {
    throw new TypeError(expectation('buffer', 'a SharedBuffer, from device.allocShared', buffer));
  }
}

export function mapBuffer<D extends DType>(
  submitter: Submitter,
  buffer: SharedBuffer<D>,
  mode: MapMode,
  options: ResultOptions | undefined,
): CommandResult<ArrayOf<D>> {
  const waitFor = submitter.begin('mapBuffer', options);
  const signal = checkSignal(options?.signal);
  const writes = checkChoice('mode', mode, ['read', 'write', 'readwrite']) !== 'read';
  checkShared(buffer);
  checkBuffer(submitter.context, 'buffer', buffer);
  if (buffer.byteLength > constants.MAX_LENGTH) {
    throw new RangeError(`This Node.js maps at most ${constants.MAX_LENGTH} bytes at once: map a view`);
  }

  const mapping = new Mapping(buffer);
  const command = submitter.create(mapping.mapOperation(writes));
  command.touch(buffer, writes);
  const event = submitter.finish(command, waitFor);
  const expose = () => mapping.expose(buffer.dtype, buffer);
  return resultOf(command, event, expose, signal, () => mapping.abandon());
}

export function unmapBuffer(
  submitter: Submitter,
  buffer: SharedBuffer,
  options: CommandOptions | undefined,
): GpuEvent {
  const waitFor = submitter.begin('unmapBuffer', options);
  checkShared(buffer);
  checkOpenBuffer(submitter.context, 'buffer', buffer);
  const mappings = buffer.allocation.mappings?.filter((mapping) => mapping.liesWithin(buffer)) ?? [];
  if (mappings.length === 0) {
    throw new GpuError('NOT_MAPPED', 'No mapping lies within this buffer', { operation: 'unmapBuffer' });
  }

  const command = submitter.create(Mapping.unmapOperation(mappings));
  for (const mapping of mappings) {
    mapping.end();
    command.touch(mapping.region, true);
  }
  return submitter.finish(command, waitFor);
}

export function free(
  submitter: Submitter,
  given: DeviceBuffer | readonly DeviceBuffer[],
  options: FreeOptions | undefined,
): GpuEvent {
  const waitFor = submitter.begin('free', options);
  const callback = options?.callback === undefined ? undefined : checkFunction('callback', options.callback);
  const buffers = [...(Array.isArray(given) ? given : [given])].map((buffer) =>
    checkBuffer(submitter.context, 'each buffer to free', buffer),
  );
  if (new Set(buffers).size < buffers.length) throw new TypeError('The same buffer is given to free twice');
  for (const { isView, allocation } of buffers) {
    if (isView) throw new TypeError('A view cannot be freed: free its buffer, or close the view');
    if (callback && !allocation.block && allocation.graphs > 0) {
      throw new TypeError('A graph still holds this wrapped memory: close it, and await its replays, first');
    }
  }

  const pointers = buffers.map((buffer) => buffer.pointer);
  const command = submitter.create(callback ? callbackOperation(() => callback(pointers), true) : NOTHING);
  for (const buffer of buffers) {
    command.touch(buffer, true);
    if (callback) buffer.allocation.giveBack = undefined;
    buffer.close();
  }
  return submitter.finish(command, waitFor);
}
