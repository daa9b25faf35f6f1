import type { TraceSpan } from './span.js';

/** The spans of one stream. */
export interface Lane {
  id: number;
  name: string;
  spans: TraceSpan[];
}

/** Groups spans by stream, oldest stream first. Streams that share a name stay apart. */
export function lanesOf(spans: readonly TraceSpan[]): Lane[] {
  const lanes = new Map<number, Lane>();
  for (const span of spans) {
    const lane = lanes.get(span.streamId);
    if (lane) lane.spans.push(span);
    else lanes.set(span.streamId, { id: span.streamId, name: span.stream, spans: [span] });
  }
  return [...lanes.values()].sort((a, b) => a.id - b.id);
}
