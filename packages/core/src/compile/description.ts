import type { DType } from '#support';
import type { NativeKernelInfo } from '../driver/compilers.js';

/** A number, or a vector of them. */
export interface NumericType {
  dtype: DType;
  lanes: number;
}

/** What the compiler tells of a kernel's parameter. */
export interface ParameterDescription {
  /** An `object` is an image, a sampler, a pipe or a queue. Of an `unknown` one, at most the size is known. */
  kind: 'value' | 'pointer' | 'local' | 'object' | 'unknown';
  /** The type's name, for errors. */
  type: string;
  /** The size of a value, or 0 if that is not known. */
  bytes: number;
  /** The type of the value, or of what the pointer points to. Absent for a struct and for `void`. */
  numeric?: NumericType | undefined;
  readOnly: boolean;
  /** Whether a signature must give the very dtype, and not just one that is laid out alike. */
  exact: boolean;
}

/** What the compiler and the driver tell of a kernel. */
export interface KernelDescription extends Omit<NativeKernelInfo, 'declaration' | 'parameters'> {
  name: string;
  /** Other spellings of the name. */
  aliases: string[];
  parameters: ParameterDescription[];
  /** Present for OpenCL C: whether the kernel is sure never to look at its work-group, or to share memory within it. */
  isGroupFree?: boolean;
}
