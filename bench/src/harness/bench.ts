import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Device } from 'gpu-streams';
import { AbsentError, Peer } from './peer.js';
import { type Entry, messageOf } from './results.js';
import { type Comparison, type Contest, runContest } from './rounds.js';
import { type Summary, summarise } from './statistics.js';

/** A group of benchmarks: the default export of a module in suites/, named after its file. */
export interface Suite {
  title: string;
  /** The suite's process and its peers are killed after this long. @default 120 */
  timeoutSeconds?: number;
  run(bench: Bench): Promise<void>;
}

/** Gives a suite its type. */
export function defineSuite(suite: Suite): Suite {
  return suite;
}

/** What the command line tells every suite. */
export interface Settings {
  device: string;
  out: string;
  quick: boolean;
  python: boolean;
  /** A regular expression for the titles of the benchmarks to run. */
  only?: string | undefined;
  /** The folder of another built copy of the package, which stands in for this one. */
  package?: string | undefined;
}

/** A limit on a figure, which is a ratio unless it has a unit. */
export type Limit = ({ atMost: number } | { atLeast: number }) & { unit?: string };

/** How to start a peer. */
export interface PeerOptions {
  args?: readonly string[];
  /** The longest that it may take to start, and over any one call. @default 45 */
  timeoutSeconds?: number;
}

/** What a suite measures and reports with. Whatever it reports is printed and saved at once. */
export class Bench {
  /** Opened with default options, and closed after the suite. */
  readonly device: Device;
  /** True when the run is only to show that the suite works: use small sizes. */
  readonly quick: boolean;
  readonly #settings: Settings;
  readonly #report: (entry: Entry) => void;

  constructor(device: Device, settings: Settings, report: (entry: Entry) => void) {
    this.device = device;
    this.quick = settings.quick;
    this.#settings = settings;
    this.#report = report;
  }

  /** False if the run leaves the Python peers out. */
  get hasPython(): boolean {
    return this.#settings.python;
  }

  /** Whether the run includes the benchmark with this title. `compare` asks by itself. */
  wants(title: string): boolean {
    return new RegExp(this.#settings.only ?? '', 'i').test(title);
  }

  /** Runs contestants in interleaved rounds and reports each one's median and p99. */
  compare<Metric extends string>(contest: Contest<Metric>): Promise<Comparison<Metric>> {
    const contestants = this.wants(contest.title) ? contest.contestants : {};
    return runContest({ ...contest, contestants }, this.quick, this.#report);
  }

  /** Reports samples that were taken outside a contest. */
  record(title: string, unit: string, samples: number | readonly number[]): Summary {
    const summary = summarise([samples].flat());
    this.#report({
      kind: 'measurement',
      title,
      metric: 'value',
      contestant: 'gpu-streams',
      unit,
      ...summary,
    });
    return summary;
  }

  /** Reports whether a figure meets its target. NaN, as from an absent peer, counts as not measured. */
  target(title: string, value: number, { unit = '×', ...range }: Limit): void {
    if (this.#settings.only && !Number.isFinite(value)) return; // Its comparison was left out.
    const [bound, limit, met] =
      'atMost' in range
        ? (['at most', range.atMost, value <= range.atMost] as const)
        : (['at least', range.atLeast, value >= range.atLeast] as const);
    const outcome = Number.isFinite(value)
      ? ({ value, verdict: met ? 'met' : 'missed' } as const)
      : ({ value: null, verdict: 'not measured' } as const);
    this.#report({ kind: 'target', title, unit, bound, limit, ...outcome });
  }

  /** Runs one part of a suite. If it throws, that is reported and the suite goes on. */
  async attempt(title: string, part: () => Promise<void>): Promise<void> {
    try {
      await part();
    } catch (error) {
      this.#report({ kind: 'failed', text: `${title}: ${messageOf(error)}` });
    }
  }

  /** Adds a line to the report. */
  note(text: string): void {
    this.#report({ kind: 'note', text });
  }

  /** Lists a contestant or a benchmark that cannot run here. */
  absent(name: string, why: string): void {
    this.#report({ kind: 'absent', text: `${name}: ${why}` });
  }

  /** Where to save a file that belongs with the results, such as a trace. */
  artefact(name: string): string {
    return join(this.#settings.out, name);
  }

  /** Starts a peer that lives until the suite ends. One that is absent or fails is reported, and gives undefined. */
  async peer(name: string, command: string, options: PeerOptions = {}): Promise<Peer | undefined> {
    const peer = new Peer(command, options.args ?? [], options.timeoutSeconds ?? 45);
    try {
      this.#report({ kind: 'peer', text: `${name}: ${await peer.reply<string>()}` });
      return peer;
    } catch (error) {
      peer.close();
      const kind = error instanceof AbsentError ? 'absent' : 'failed';
      this.#report({ kind, text: `${name}: ${messageOf(error)}` });
      return undefined;
    }
  }

  /** Starts a script of peers/ as a peer, unless the run leaves Python out. */
  async python(name: string, script: string, options: PeerOptions = {}): Promise<Peer | undefined> {
    if (!this.#settings.python) {
      this.absent(name, 'left out by --no-python');
      return undefined;
    }
    const path = fileURLToPath(new URL(`../../peers/${script}`, import.meta.url));
    return this.peer(name, 'python3', { ...options, args: [path, ...(options.args ?? [])] });
  }
}
