import { inspect } from 'node:util';

/** Why an operation failed. */
export type GpuErrorCode =
  | 'BAD_DATA'
  | 'CANCELLED'
  | 'CLOSED'
  | 'COMPILE'
  | 'DEADLOCK'
  | 'DEVICE_FAULT'
  | 'DRIVER'
  | 'MAPPED'
  | 'NO_DEVICE'
  | 'NOT_MAPPED'
  | 'NOT_RECORDED'
  | 'NOT_SUBMITTED'
  | 'NOT_TIMED'
  | 'OUT_OF_MEMORY'
  | 'OVERFLOW'
  | 'UNSUPPORTED'
  | 'WRONG_DEVICE';

/** What a {@link GpuError} may carry besides its code and message. */
export interface GpuErrorDetails {
  operation?: string;
  driverError?: string;
  log?: string;
  cause?: unknown;
}

/** Every failure of the library but a bad argument, which is a `TypeError` or a `RangeError`. */
export class GpuError extends Error {
  override readonly name = 'GpuError';
  readonly code: GpuErrorCode;
  /** The call that failed, such as `launch` or `cuMemAlloc_v2`. */
  readonly operation: string | undefined;
  /** The driver's own name for the error, such as `CUDA_ERROR_ILLEGAL_ADDRESS`. */
  readonly driverError: string | undefined;
  /** The compiler's log, when `code` is `COMPILE`. */
  readonly log: string | undefined;

  constructor(code: GpuErrorCode, message: string, details: GpuErrorDetails = {}) {
    super(message, 'cause' in details ? { cause: details.cause } : undefined);
    this.code = code;
    this.operation = details.operation;
    this.driverError = details.driverError;
    this.log = details.log;
  }
}

/** @internal Words a bad argument: its name, what was wanted and what came. */
export function expectation(name: string, wanted: string, got: unknown): string {
  const isInstance = typeof got === 'object' && got !== null && !Array.isArray(got);
  const shown = isInstance
    ? (got.constructor?.name ?? 'Object')
    : inspect(got, { depth: 0, maxArrayLength: 4, maxStringLength: 60, breakLength: Infinity });
  return `Expected ${name} to be ${wanted}, but got ${shown}`;
}

/** @internal */
export function closedError(what: string, operation?: string): GpuError {
  return new GpuError('CLOSED', `The ${what} is closed`, { operation });
}

/** @internal */
export function isGpuError(error: unknown, code: GpuErrorCode): error is GpuError {
  return error instanceof GpuError && error.code === code;
}
