export type { SpanKind } from '../engine/operation.js';
export type { TraceSpan } from './span.js';
export { Trace, TraceRecording } from './trace.js';
