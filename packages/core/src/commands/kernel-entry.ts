import type { Parameter } from '../compile/signature.js';
import type { NativeKernelInfo } from '../driver/compilers.js';
import type { Connection } from '../driver/connection.js';
import type { Resource } from '../driver/resource.js';
import type { Geometry } from './geometry.js';

/** What a launch needs to know of a kernel. */
export interface KernelEntry {
  id: number;
  connection: Connection;
  program: Resource;
  info: NativeKernelInfo;
  parameters: Parameter[];
  /** For each pointer, whether the kernel may write through it. */
  writes: boolean[];
  lastGeometry: Geometry | undefined;
}
