// The stream commands that move values between typed arrays and the device.

import { type ArrayOf, checkArrayFor, checkFlag, checkSignal, createArray, type DType } from '#support';
import { checkBuffer, type DeviceBuffer } from './buffer.js';
import { type CommandResult, resultOf } from './command-result.js';
import { NOTHING } from './engine/operation.js';
import type { GpuEvent } from './event.js';
import { Read, Write } from './operations/transfer.js';
import type { ReadOptions, WriteOptions } from './stream-options.js';
import type { Submitter } from './submitter.js';

export function write(
  submitter: Submitter,
  dst: DeviceBuffer,
  values: unknown,
  options: WriteOptions | undefined,
): GpuEvent {
  const waitFor = submitter.begin('write', options);
  const borrow = checkFlag('borrow', options?.borrow, false);
  const { dtype, length } = checkBuffer(submitter.context, 'dst', dst);
  const transfer = new Write(dst, checkArrayFor('the array', values, dtype, length), borrow);

  const command = submitter.create(length > 0 ? transfer : NOTHING);
  command.touch(dst, true);
  const event = submitter.finish(command, waitFor);
  try {
    transfer.snapshot(dtype);
  } catch (error) {
    submitter.context.failures.fail(command, error); // The host has no memory for the copy.
  }
  return event;
}

export function read<D extends DType>(
  submitter: Submitter,
  src: DeviceBuffer<D>,
  options: ReadOptions<D> | undefined,
): CommandResult<ArrayOf<D>> {
  const waitFor = submitter.begin('read', options);
  const signal = checkSignal(options?.signal);
  const into = options?.into;
  const { dtype, length } = checkBuffer(submitter.context, 'src', src);
  const array = into === undefined ? createArray(dtype, length) : checkArrayFor('into', into, dtype, length);
  const transfer = new Read(src, array, into === undefined);

  const command = submitter.create(length > 0 ? transfer : NOTHING);
  command.touch(src, false);
  const event = submitter.finish(command, waitFor);
  const abandon = () => {
    transfer.abandoned = true;
  };
  return resultOf(command, event, () => array as ArrayOf<D>, signal, abandon);
}
