import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { DataLoader, openDataset } from 'gpu-streams/data';
import { fileOfPackage } from './package.js';

/** The figures that `gpu-streams infer --json` gives. */
export interface InferReport {
  samples: number;
  batchSize: number;
  seconds: number;
  samplesPerSecond: number;
  firstBatchSeconds: number;
  writingSeconds: number;
  slowest: string;
  /** From the start of the process to its end. */
  wholeSeconds: number;
}

/** Runs a process that prints JSON, and adds how long it lived. */
export async function timeProcess<Report>(
  command: string,
  args: string[],
  env: Record<string, string> = {},
): Promise<Report & { wholeSeconds: number }> {
  const start = performance.now();
  const { stdout } = await promisify(execFile)(command, args, { env: { ...process.env, ...env } });
  return { ...JSON.parse(stdout), wholeSeconds: (performance.now() - start) / 1000 };
}

/** Runs the command in a fresh process, as a user does. */
export function infer(args: string[], env: Record<string, string> = {}): Promise<InferReport> {
  return timeProcess(
    process.execPath,
    [fileOfPackage('packages/cli/bin.js'), 'infer', ...args, '--force', '--json'],
    env,
  );
}

export const peerScript = (name: string): string =>
  fileURLToPath(new URL(`../../peers/${name}`, import.meta.url));

/** The rows of the array in a file, or one in every `step` of them. */
export async function readRows(path: string, step = 1): Promise<Float32Array[]> {
  await using dataset = await openDataset({ row: { path, as: 'f32' } });
  const indices = Array.from({ length: Math.ceil(dataset.length / step) }, (_, i) => i * step);
  await using loader = new DataLoader(dataset.select(indices), { batchSize: 1 });
  const rows: Float32Array[] = [];
  for await (const { data } of loader) rows.push(data.row);
  return rows;
}

export const argmax = (row: Float32Array) => row.indexOf(Math.max(...row));

/** The percentage of rows for which `holds` is true. */
export function percentWhere<T>(rows: T[], holds: (row: T, index: number) => boolean): number {
  return (100 * rows.filter(holds).length) / rows.length;
}
