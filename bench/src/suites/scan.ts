import { ok, strictEqual } from 'node:assert';
import { execFile } from 'node:child_process';
import { open } from 'node:fs/promises';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { promisify } from 'node:util';
import { CORE, defineSuite, timePer, withCpu } from '../harness/index.js';
import { MIB } from '../support/data.js';
import { fileOfPackage } from '../support/package.js';
import { createRandomFile } from './loader-file.js';

/** Twice as many as libuv has threads, so that none of those waits for the next request. */
const READERS = 8;

/** Runs the command in a fresh process, as a user does, and gives the figures of its report. */
async function scan(path: string, deviceId: string) {
  const args = [fileOfPackage('packages/cli/bin.js'), 'scan', path, '--json', '--device', deviceId];
  const report = JSON.parse((await promisify(execFile)(process.execPath, args)).stdout);
  ok(report.matchesCpu);
  return {
    rate: report.bytesPerSecond / 1e9,
    'longest gap of a 1 ms timer': report.worstEventLoopDelayMs,
    CPU: (100 * report.cpuSeconds) / report.seconds,
  };
}

/** Reads the file into buffers that are ready and used again, and does nothing with the bytes. */
async function onlyRead(path: string, bytes: number, chunkBytes: number) {
  await using file = await open(path);
  const buffers = Array.from({ length: READERS }, () => Buffer.alloc(chunkBytes, 1));
  let next = 0;
  const readOn = async (buffer: Buffer) => {
    while (next < bytes) {
      const position = next;
      next += chunkBytes;
      strictEqual((await file.read(buffer, 0, chunkBytes, position)).bytesRead, chunkBytes);
    }
  };
  const delay = monitorEventLoopDelay({ resolution: 1 });
  delay.enable();
  const samples = await withCpu(async () => ({
    rate: bytes / (await timePer(1, () => Promise.all(buffers.map(readOn)))) / 1000,
  }));
  delay.disable();
  return { ...samples, 'longest gap of a 1 ms timer': delay.max / 1e6 };
}

export default defineSuite({
  title: 'The scan command',
  async run(bench) {
    const { id, kind } = bench.device.info;
    const bytes = (bench.quick || kind === 'cpu' ? 64 : 4096) * MIB;
    const title = `Scanning a cached file of ${bytes / MIB} MiB`;
    if (!bench.wants(title)) return;
    await using file = await createRandomFile(bytes);
    const readers = [1, 8].map(
      (mib) =>
        [
          `Node.js, only reading it, ${mib} MiB at a time`,
          () => onlyRead(file.path, bytes, mib * MIB),
        ] as const,
    );
    await onlyRead(file.path, bytes, MIB); // The first read of a page that was just written is slower.
    const result = await bench.compare({
      title,
      metrics: { rate: 'GB/s', 'longest gap of a 1 ms timer': 'ms', CPU: CORE },
      warmUps: 0,
      rounds: 2,
      contestants: { 'gpu-streams scan': () => scan(file.path, id), ...Object.fromEntries(readers) },
    });
    const reading = Math.max(...readers.map(([name]) => result(name, 'rate').median));
    bench.target('Scan, rate over only reading', result('gpu-streams scan', 'rate').median / reading, {
      atLeast: 0.8,
    });
    const gap = result('gpu-streams scan', 'longest gap of a 1 ms timer').max;
    bench.target('Scan, longest hold of the event loop', gap, { atMost: 5, unit: 'ms' });
  },
});
