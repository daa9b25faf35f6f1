import { native } from '../driver.js';
import type { Command } from '../engine/command.js';
import type { Context } from '../engine/context.js';
import { NativeEvent } from '../engine/native-event.js';
import type { DeviceOperation, Label, Operation } from '../engine/operation.js';
import { allEnded } from '../engine/wait.js';
import type { TraceSpan } from './span.js';

const MAX_SPANS = 250_000;
const TIMED = { timing: true, blockingSync: false, interprocess: false };

type Heading = Label & Pick<TraceSpan, 'stream' | 'streamId'>;

/** Puts a timed event on either side of each command, and turns the pair into a span when that retires. */
export class Tracer {
  dropped = 0;
  readonly #context: Context;
  readonly #spans: TraceSpan[] = [];
  /** The start of the first span to end. All times are measured from it. */
  #origin: NativeEvent | undefined;
  #admitted = 0;

  constructor(context: Context) {
    this.#context = context;
  }

  wrap(operation: Operation, stream: Pick<TraceSpan, 'stream' | 'streamId'>): Operation {
    if (operation.run || !operation.label) return operation;
    if (this.#admitted++ < MAX_SPANS) return this.#timed(operation, { ...stream, ...operation.label() });
    this.dropped++;
    return operation;
  }

  /** Waits for the commands traced so far, and returns their spans in order of starting. */
  async finish(): Promise<TraceSpan[]> {
    const context = this.#context;
    await allEnded(context.tails());
    // Measuring takes its turn with the driver, so this comes after the last of it.
    await new Promise<void>((resolve) => context.scheduler.whenDriverFree(resolve));
    this.#origin?.close();
    const spans = this.#spans.sort((a, b) => a.start - b.start);
    const first = spans[0]?.start ?? 0;
    return spans.map((span) => ({ ...span, start: span.start - first }));
  }

  #timed(operation: DeviceOperation, heading: Heading): DeviceOperation {
    const start = NativeEvent.withFlags(this.#context, TIMED);
    const end = NativeEvent.withFlags(this.#context, TIMED);
    return {
      load: operation.load + 2,
      issue(stream, command) {
        if (command.ticket === 0) native.recordEvent(stream, start.id);
        const step = operation.issue(stream, command);
        if (step === 'done') native.recordEvent(stream, end.id);
        return step;
      },
      landed: (command) => operation.landed?.(command),
      end: (command) => {
        operation.end?.(command);
        this.#context.scheduler.whenDriverFree(() => this.#measure(command, heading, start, end));
      },
    };
  }

  #measure(command: Command, heading: Heading, start: NativeEvent, end: NativeEvent): void {
    try {
      if (command.failure || this.#context.freed) return;
      const duration = Math.max(native.elapsed(start.id, end.id), 0);
      this.#origin ??= start;
      this.#spans.push({ ...heading, start: native.elapsed(this.#origin.id, start.id), duration });
    } catch {
      this.dropped++; // A wrapped OpenCL queue may have no profiling.
    } finally {
      if (start !== this.#origin) start.close();
      end.close();
    }
  }
}
