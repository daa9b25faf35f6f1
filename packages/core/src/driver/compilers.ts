// The addon's calls that compile and load kernels.

import type { NativeProgram, ProgramAddon } from '#native';
import { connect, native } from './addon.js';
import type { Connection } from './connection.js';

export {
  ArgumentSize,
  type NativeKernelInfo,
  type NativeNvrtc,
  type NativeParameter,
  type NativeProgram,
  type NativeVariable,
} from '#native';

/** The calls that need no open device. */
export function compilers(): Omit<ProgramAddon, 'loadProgram' | 'runOnce' | 'createKernel'> {
  return connect();
}

export function loadProgram(
  connection: Connection,
  code: Uint8Array,
  options: string,
  variables: string[],
): Promise<NativeProgram> {
  connection.assertUsable('compile');
  return connection.guard(native.loadProgram(connection.id, code, options, variables));
}

export function runOnce(
  connection: Connection,
  code: Uint8Array,
  record: Uint32Array,
  resultBytes: number,
): Promise<Uint8Array> {
  connection.assertUsable('compile');
  return connection.guard(native.runOnce(connection.id, code, record, resultBytes));
}

export const createKernel: ProgramAddon['createKernel'] = (...args) => native.createKernel(...args);
