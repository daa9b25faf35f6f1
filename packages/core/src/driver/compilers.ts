// The addon's calls that compile and load kernels.

import type { NativeProgram } from '#native';
import { connect, native } from './addon.js';
import type { Connection } from './connection.js';

export type { NativeKernelInfo, NativeParameter, NativeProgram } from '#native';

/** Opens the first of these libraries that loads, unless one is open already, and gives its version. */
export function loadNvrtc(candidates: string[]): Promise<string> {
  return connect().openNvrtc(candidates);
}

export function compileCuda(source: string, options: string[], architecture: number): Promise<Uint8Array> {
  return native.compileCuda(source, options, architecture);
}

export function loadProgram(
  connection: Connection,
  code: Uint8Array,
  options: string,
): Promise<NativeProgram> {
  return connection.guard(native.loadProgram(connection.id, code, options));
}

/** `sizes` has the bytes of each scalar argument, and 0 for each pointer. */
export function createKernel(program: number, index: number, sizes: number[]): number {
  return native.createKernel(program, index, sizes);
}
