import type { TraceSpan } from './span.js';

/** The spans of one stream. */
export interface Row {
  id: number;
  name: string;
  spans: TraceSpan[];
}

/** Groups spans by stream, oldest stream first. Streams that share a name stay apart. */
export function rowsOf(spans: readonly TraceSpan[]): Row[] {
  const rows = new Map<number, Row>();
  for (const span of spans) {
    const row = rows.get(span.streamId);
    if (row) row.spans.push(span);
    else rows.set(span.streamId, { id: span.streamId, name: span.stream, spans: [span] });
  }
  return [...rows.values()].sort((a, b) => a.id - b.id);
}
