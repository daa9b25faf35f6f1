import { rowsOf } from './export-rows.js';
import type { TraceData } from './span.js';

const PROCESS = 1;

/** The format counts microseconds. Whole nanoseconds keep back-to-back spans from overlapping by a rounding error. */
const nanoseconds = (ms: number) => Math.round(ms * 1e6);

/** Writes a trace in Chrome's trace event format, which Perfetto opens: the device is a process, each stream a thread. */
export function toChromeJson({ device, spans }: TraceData): string {
  const traceEvents: object[] = [{ ph: 'M', name: 'process_name', pid: PROCESS, args: { name: device } }];
  for (const [index, row] of rowsOf(spans).entries()) {
    // Viewers take thread 0, and the thread numbered like its process, for special ones.
    const track = { pid: PROCESS, tid: PROCESS + 1 + index };
    traceEvents.push(
      { ph: 'M', name: 'thread_name', ...track, args: { name: row.name } },
      { ph: 'M', name: 'thread_sort_index', ...track, args: { sort_index: index } },
    );
    for (const { name, kind, start, duration, bytes } of row.spans) {
      const from = nanoseconds(start);
      const dur = (nanoseconds(start + duration) - from) / 1000;
      traceEvents.push({ ph: 'X', name, cat: kind, ...track, ts: from / 1000, dur, args: { bytes } });
    }
  }
  return JSON.stringify({ displayTimeUnit: 'ms', traceEvents });
}
