import { whenDriverFree } from '../driver/gate.js';
import { NativeEvent, TIMED } from '../driver/native-event.js';
import type { Timing } from '../engine/command.js';
import type { Engine, StreamLabel } from '../engine/engine.js';
import type { Label } from '../engine/operation.js';
import { allEnded } from '../engine/wait.js';
import type { TraceSpan } from './span.js';
import { Timebase } from './timebase.js';

const MAX_SPANS = 250_000;

/** Gives each command a timed event for either side of it, and turns the pair into a span when that retires. */
export class SpanCollector {
  readonly #engine: Engine;
  readonly #spans: TraceSpan[] = [];
  readonly #timebase = new Timebase<NativeEvent>();
  /** Making and destroying two events would cost each command more than its launch. */
  readonly #spareEvents: NativeEvent[] = [];
  #admitted = 0;
  #dropped = 0;

  constructor(engine: Engine) {
    this.#engine = engine;
    engine.setTracer((label, stream) => this.#timingFor(label, stream));
  }

  /** Traces no further commands, waits for those traced so far, and returns their spans in order of starting. */
  async finish(): Promise<{ spans: TraceSpan[]; dropped: number }> {
    this.#engine.setTracer(undefined);
    await allEnded(this.#engine.tails());
    // Measuring takes its turn with the driver, so this comes after the last of it.
    await new Promise<void>((resolve) => whenDriverFree(resolve));
    this.#timebase.close();
    for (const event of this.#spareEvents.splice(0)) event.close();
    const spans = this.#spans.sort((a, b) => a.start - b.start);
    const first = spans[0]?.start ?? 0;
    return { spans: spans.map((span) => ({ ...span, start: span.start - first })), dropped: this.#dropped };
  }

  #timingFor(label: Label, stream: StreamLabel): Timing | undefined {
    if (this.#admitted++ >= MAX_SPANS) {
      this.#dropped++;
      return undefined;
    }
    const { connection } = this.#engine;
    const start = this.#spareEvents.pop() ?? NativeEvent.withFlags(connection, TIMED);
    const end = this.#spareEvents.pop() ?? NativeEvent.withFlags(connection, TIMED);
    const measure = (succeeded: boolean) => {
      try {
        if (!succeeded || connection.freed) return;
        const duration = Math.max(end.millisecondsSince(start), 0);
        this.#spans.push({ ...stream, ...label, start: this.#timebase.timeOf(start), duration });
      } catch {
        this.#dropped++; // A wrapped OpenCL queue may have no profiling.
      } finally {
        if (this.#timebase.holds(start)) start.close();
        else this.#spareEvents.push(start);
        this.#spareEvents.push(end);
      }
    };
    return { start, end, finish: (succeeded) => whenDriverFree(() => measure(succeeded)) };
  }
}
