import type { DeviceInfo } from 'gpu-streams';
import type { Summary } from './statistics.js';

/** One contestant's samples of one metric. */
export interface Measurement extends Summary {
  kind: 'measurement';
  title: string;
  /** The name of the table that it shares with other contests, if any. */
  group?: string | undefined;
  metric: string;
  contestant: string;
  unit: string;
}

/** A figure held against its limit. `value` is null when a contestant that it needs did not run. */
export interface Target {
  kind: 'target';
  title: string;
  value: number | null;
  unit: string;
  bound: 'at most' | 'at least';
  limit: number;
  verdict: 'met' | 'missed' | 'not measured';
}

/** Something that a reader of the figures should know. Only `failed` makes the run fail. */
export interface Remark {
  kind: 'note' | 'peer' | 'absent' | 'failed';
  text: string;
}

/** One thing that a suite reports. */
export type Entry = Measurement | Target | Remark;

/** Everything that one suite reported, in order. */
export interface SuiteResult {
  name: string;
  title: string;
  seconds: number;
  entries: Entry[];
}

/** The contents of results.json. */
export interface Results {
  date: string;
  command: string;
  quick: boolean;
  device: DeviceInfo;
  host: { cpu: string; cores: number; system: string; node: string };
  suites: SuiteResult[];
}

/** The message of whatever was thrown. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
