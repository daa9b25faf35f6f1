import { writeFile } from 'node:fs/promises';
import { assertInternal, checkString, GpuError, INTERNAL, type Internal, printAs } from '#support';
import type { Engine } from '../engine/engine.js';
import { toChromeJson } from './export-chrome.js';
import { toSvg } from './export-svg.js';
import type { TraceSpan } from './span.js';
import { SpanCollector } from './span-collector.js';

/** What a device did, and when, as timed by the device itself. */
export class Trace {
  /** The device's name. */
  readonly device: string;
  /** In order of starting. */
  readonly spans: readonly TraceSpan[];
  /** The commands that have no span, such as those past the limit of 250,000. */
  readonly dropped: number;

  /** @internal */
  constructor(key: Internal, device: string, spans: readonly TraceSpan[], dropped: number) {
    assertInternal(key, 'Trace', 'device.startTrace');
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

  /**
   * Writes the picture if `path` ends in `.svg`, and otherwise the JSON.
   *
   * @throws Rejects with the file system's error.
   */
  async save(path: string): Promise<void> {
    await writeFile(path, /\.svg$/i.test(checkString('path', path)) ? this.toSvg() : this.toChromeJson());
  }
}

/** A trace in progress, from `device.startTrace`. A device runs one at a time. */
export class TraceRecording {
  readonly #device: string;
  readonly #collector: SpanCollector;
  #trace: Promise<Trace> | undefined;

  /** @internal */
  constructor(key: Internal, engine: Engine) {
    assertInternal(key, 'TraceRecording', 'device.startTrace');
    engine.connection.assertUsable('startTrace');
    if (engine.tracing) {
      throw new GpuError('UNSUPPORTED', 'A trace is already running on this device', {
        operation: 'startTrace',
      });
    }
    this.#device = engine.connection.info.name;
    this.#collector = new SpanCollector(engine);
  }

  /** @internal */
  get description(): string {
    return `${this.#trace ? 'stopped' : 'running'} on ${this.#device}`;
  }

  /**
   * Traces no further commands, and waits for those queued so far. Calling it again gives the same trace.
   *
   * @throws Rejects with `DEADLOCK` inside a stream callback that those commands wait for.
   */
  stop(): Promise<Trace> {
    this.#trace ??= this.#collector
      .finish()
      .then(({ spans, dropped }) => new Trace(INTERNAL, this.#device, spans, dropped));
    return this.#trace;
  }
}

printAs(Trace, ({ spans, device }) => `${spans.length} spans on ${device}`);
printAs(TraceRecording, ({ description }) => description);
