import { GpuError, type GpuErrorCode } from '#support';

/** Why a model cannot be loaded. `loadModel` puts the file's name in front of `reason`. */
export function refusal(code: GpuErrorCode, reason: string, cause?: unknown): GpuError {
  return new GpuError(code, reason, cause === undefined ? {} : { cause });
}
