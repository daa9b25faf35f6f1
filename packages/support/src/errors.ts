import { inspect, types } from 'node:util';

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
  /** The call that failed. */
  operation?: string;
  /** The driver's own name for the error. */
  driverError?: string;
  /** The compiler's log. */
  log?: string;
  /** What the user can do about it. It is added to the message. */
  remedy?: string | undefined;
  /** The option that the remedy suggests. */
  option?: string | undefined;
  /** The error behind this one. */
  cause?: unknown;
}

/** Every failure of the library but a bad argument, which is a `TypeError` or a `RangeError`. */
export class GpuError extends Error {
  /** The same for every code. */
  override readonly name = 'GpuError';
  /** Why the operation failed. Test this rather than the message. */
  readonly code: GpuErrorCode;
  /** The call that failed, such as `launch` or `cuMemAlloc_v2`. */
  readonly operation: string | undefined;
  /** The driver's own name for the error, such as `CUDA_ERROR_ILLEGAL_ADDRESS`. */
  readonly driverError: string | undefined;
  /** The compiler's log, when `code` is `COMPILE`. */
  readonly log: string | undefined;
  /** What went wrong: the message without the remedy. */
  readonly reason: string;
  /** What to do about it, where that is known. The message ends with it. */
  readonly remedy: string | undefined;
  /** The option that the remedy suggests, so that a program can name its own setting instead. */
  readonly option: string | undefined;

  /** Makes an error with any code, as a test or a wrapper of the library may need to. */
  constructor(code: GpuErrorCode, reason: string, details: GpuErrorDetails = {}) {
    // Only these quote files, whose content and names may be anything.
    if (code === 'BAD_DATA') reason = oneLine(reason);
    const message = details.remedy ? `${reason}. ${details.remedy}` : reason;
    super(message, 'cause' in details ? { cause: details.cause } : undefined);
    this.code = code;
    this.operation = details.operation;
    this.driverError = details.driverError;
    this.log = details.log;
    this.reason = reason;
    this.remedy = details.remedy;
    this.option = details.option;
  }
}

/** A short, one-line rendering of a value for an error message, with any text escaped. */
export function show(value: unknown): string {
  return inspect(value, {
    depth: 1,
    maxArrayLength: 8,
    maxStringLength: 200,
    breakLength: Infinity,
    compact: true,
  });
}

/** Escapes control characters, so that a file's name or content cannot break a line or drive the terminal. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, '0')}`);
}

/** A message as one printable line. A very long one loses its middle. */
export function oneLine(message: string): string {
  const cut = message.length > 2000 ? `${message.slice(0, 1200)} ... ${message.slice(-400)}` : message;
  return printable(cut.trim().replace(/\s*\n\s*/g, ' '));
}

/** Words a bad argument: its name, what was wanted and what came. An instance is shown by its class. */
export function expectation(name: string, wanted: string, got: unknown): string {
  const type = typeof got === 'object' && !Array.isArray(got) ? got?.constructor?.name : undefined;
  return `Expected ${name} to be ${wanted}, but got ${type && type !== 'Object' ? type : show(got)}`;
}

/** The message of whatever was thrown, in any realm. */
export function messageOf(error: unknown): string {
  return error instanceof Error || types.isNativeError(error) ? error.message : String(error);
}

/** An error that says `context` before what `cause` says, and keeps its remedy. */
export function inContext(code: GpuErrorCode, context: string, cause: unknown, operation: string): GpuError {
  const { reason = messageOf(cause), remedy, option } = cause instanceof GpuError ? cause : {};
  return new GpuError(code, `${context}: ${reason}`, { operation, remedy, option, cause });
}

export function closedError(what: string, operation?: string): GpuError {
  return new GpuError('CLOSED', `The ${what} is closed`, { operation });
}

export function isGpuError(error: unknown, code: GpuErrorCode): error is GpuError {
  return error instanceof GpuError && error.code === code;
}
