import type { SpanKind } from '../engine/operation.js';

/** One command's time on the device. */
export interface TraceSpan {
  /** The stream's name. */
  readonly stream: string;
  /** Tells streams of one name apart. */
  readonly streamId: number;
  /** The kernel's name, or else the command's. */
  readonly name: string;
  /** The kind of command. A copy from a shared buffer to a device buffer counts as a write, and the reverse as a read. */
  readonly kind: SpanKind;
  /** Milliseconds since the trace's first span began. */
  readonly start: number;
  /** In milliseconds, on the device's clock. */
  readonly duration: number;
  /** The size of a transfer or a fill. */
  readonly bytes?: number;
}

/** What the exporters draw. */
export interface TraceData {
  readonly device: string;
  readonly spans: readonly TraceSpan[];
}
