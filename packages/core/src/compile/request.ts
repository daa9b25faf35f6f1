import { GpuError } from '#support';
import type { BuildOptions } from './options.js';

/** The checked arguments of `device.compile`. */
export interface Request {
  source: string;
  /** The text of each header, by the name that `#include` gives it. */
  headers: ReadonlyMap<string, string>;
  options: BuildOptions;
}

/** What compilers' logs call the source. */
export const SOURCE_NAME = 'source';

/** A failure that the library finds itself, worded like a compiler's. */
export function compileError(log: string): GpuError {
  return new GpuError('COMPILE', `The program does not compile\n${log}`, { operation: 'compile', log });
}
