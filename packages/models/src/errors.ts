import { GpuError, type GpuErrorCode, type GpuErrorDetails } from '#support';

/** Why a model cannot be loaded. `loadModel` puts the file's name in front of `reason`. */
export function refusal(code: GpuErrorCode, reason: string, details?: GpuErrorDetails): GpuError {
  return new GpuError(code, reason, details);
}

/** The start of the remedy for whatever a .pt2 file leaves open. */
export const EXPORT_HELPER = 'Export it with gpu_streams_export.py, as docs/models.md shows';
