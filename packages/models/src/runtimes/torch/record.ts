// What python/gpu_streams_export.py records in a package's metadata.

import { refusal } from '../../errors.js';
import type { IndexRange } from '../../signature.js';

/** The size of an axis is `scale * symbol + offset`. */
export interface RecordedAxis {
  symbol: string;
  scale: number;
  offset: number;
}

export interface RecordedInput {
  /** A fixed axis is null. */
  axes: (RecordedAxis | null)[];
  isChanged: boolean;
  indices: IndexRange | null;
}

/** The examples of a package with this record were contiguous. */
export interface ExportRecord {
  version: 1;
  inputs: RecordedInput[];
  /** If there are any, the model returns a pair: its own results, and these indices. */
  computedIndices: (IndexRange & { what: string })[];
}

export function readRecord(metadata: { GPU_STREAMS_SIGNATURE?: string }): ExportRecord | undefined {
  if (metadata.GPU_STREAMS_SIGNATURE === undefined) return undefined;
  const record: ExportRecord = JSON.parse(metadata.GPU_STREAMS_SIGNATURE);
  if (record.version === 1) return record;
  throw refusal('UNSUPPORTED', 'it was exported for a later release of gpu-streams', {
    remedy: 'Upgrade gpu-streams',
  });
}
