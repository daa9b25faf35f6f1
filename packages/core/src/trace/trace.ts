import { writeFile } from 'node:fs/promises';
import { checkString, GpuError } from '#support';
import type { Context } from '../engine/context.js';
import { toChromeJson } from './export-chrome.js';
import { toSvg } from './export-svg.js';
import type { TraceSpan } from './span.js';
import { Tracer } from './tracer.js';

/** What a device did, and when, as timed by the device itself. */
export class Trace {
  /** The device's name. */
  readonly device: string;
  /** In order of starting. */
  readonly spans: readonly TraceSpan[];
  /** The commands that have no span, such as those past the limit of 250,000. */
  readonly dropped: number;

  /** @internal */
  constructor(device: string, spans: readonly TraceSpan[], dropped: number) {
    this.device = device;
    this.spans = spans;
    this.dropped = dropped;
  }

  /** Chrome's trace format, which Perfetto opens. */
  toChromeJson(): string {
    return toChromeJson(this);
  }

  /** A self-contained picture of the timeline. */
  toSvg(): string {
    return toSvg(this);
  }

  /** Writes the picture if `path` ends in `.svg`, and otherwise the JSON. */
  async save(path: string): Promise<void> {
    await writeFile(path, /\.svg$/i.test(checkString('path', path)) ? this.toSvg() : this.toChromeJson());
  }
}

/** A trace in progress, from `device.startTrace`. A device runs one at a time. */
export class TraceRecording {
  readonly #context: Context;
  readonly #tracer: Tracer;
  #trace: Promise<Trace> | undefined;

  /** @internal */
  constructor(context: Context) {
    context.assertUsable('startTrace');
    if (context.tracer) {
      throw new GpuError('UNSUPPORTED', 'A trace is already running on this device', {
        operation: 'startTrace',
      });
    }
    this.#context = context;
    this.#tracer = new Tracer(context);
    context.tracer = this.#tracer;
  }

  /** Traces no further commands, and waits for those queued so far. */
  stop(): Promise<Trace> {
    this.#trace ??= this.#finish();
    return this.#trace;
  }

  async #finish(): Promise<Trace> {
    this.#context.tracer = undefined;
    const spans = await this.#tracer.finish();
    return new Trace(this.#context.info.name, spans, this.#tracer.dropped);
  }
}
