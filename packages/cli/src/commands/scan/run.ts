import { resolve } from 'node:path';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { type DeviceInfo, openDevice } from 'gpu-streams';
import { printable } from '#support';
import { checkTracePath, openInput, traceTo } from '../../files.js';
import { type Advance, withProgress } from '../../progress.js';
import { formatBytes, table } from '../../text.js';
import { countOnCpu, Histogram } from './histogram.js';
import { plot } from './plot.js';
import { type Chunk, compileScan } from './scan.js';

/** The options of `gpu-streams scan`. */
export interface ScanOptions {
  device?: string;
  trace?: string;
  json?: boolean;
}

/** What `gpu-streams scan --json` prints. */
export interface ScanReport {
  file: string;
  bytes: number;
  device: DeviceInfo;
  histogram: number[];
  chunkBytes: number;
  entropy: number[];
  matchesCpu: boolean;
  seconds: number;
  bytesPerSecond: number;
  cpuSeconds: number;
  worstEventLoopDelayMs: number;
  trace?: string;
}

/** A power of two that cuts a file into about 64 chunks, from 64 KiB to 32 MiB each. */
function chunkBytesFor(size: number): number {
  return 2 ** Math.min(Math.max(Math.ceil(Math.log2(size / 64)), 16), 25);
}

async function collect(chunks: AsyncIterable<Chunk>, advance: Advance) {
  const histogram = new Histogram();
  const entropy: number[] = [];
  const start = performance.now();
  const cpuBefore = process.cpuUsage();
  for await (const chunk of chunks) {
    histogram.add(chunk.counts);
    entropy.push(chunk.entropy);
    advance(chunk.length);
  }
  const { user, system } = process.cpuUsage(cpuBefore);
  return {
    histogram,
    entropy,
    seconds: (performance.now() - start) / 1000,
    cpuSeconds: (user + system) / 1e6,
  };
}

/** Scans a file on the device, then counts it again on the CPU. */
export async function runScan(path: string, options: ScanOptions): Promise<ScanReport> {
  await using file = await openInput(path);
  if (options.trace !== undefined) await checkTracePath(options.trace, [path], 'the file being scanned');
  const { size } = await file.stat();
  const chunkBytes = chunkBytesFor(size);
  const progress = { total: size, quiet: options.json ?? false };

  await using device = await openDevice(options.device);
  const scan = await compileScan(device);
  const saveTrace = traceTo(options.trace, device);

  const delay = monitorEventLoopDelay({ resolution: 1 });
  delay.enable();
  const { histogram, entropy, seconds, cpuSeconds } = await withProgress(
    { ...progress, label: 'Scanning' },
    (advance) => collect(scan(file, size, chunkBytes), advance),
  );
  const expected = await withProgress({ ...progress, label: 'Checking' }, (advance) =>
    countOnCpu(file, size, advance),
  );
  delay.disable();

  return {
    file: resolve(path),
    bytes: size,
    device: device.info,
    histogram: histogram.counts,
    chunkBytes,
    entropy,
    matchesCpu: histogram.equals(expected),
    seconds,
    bytesPerSecond: size / seconds,
    cpuSeconds,
    worstEventLoopDelayMs: delay.max / 1e6,
    trace: await saveTrace(),
  };
}

function plots({ histogram, entropy, chunkBytes, bytes }: ScanReport): string[] {
  const most = Math.max(...histogram);
  return [
    plot(
      'Byte histogram (square-root scale)',
      histogram.map((count) => Math.sqrt(count / most)),
      { top: most.toLocaleString('en'), left: '0x00', right: '0xff' },
    ),
    plot(
      `Entropy of each ${formatBytes(chunkBytes)} chunk`,
      entropy.map((bits) => bits / 8),
      { top: '8 bits/byte', left: '0', right: formatBytes(bytes) },
    ),
  ];
}

/** The report as a person reads it. */
export function formatScan(report: ScanReport): string {
  const subject = table([
    ['File', `${printable(report.file)} (${formatBytes(report.bytes)})`],
    ['Device', `${report.device.name} (${report.device.id})`],
  ]);
  const results = table([
    [
      'CPU check',
      report.matchesCpu ? 'the histograms match' : 'THE HISTOGRAMS DIFFER (did the file change?)',
    ],
    ['Throughput', `${formatBytes(report.bytesPerSecond)}/s (${(report.seconds * 1000).toFixed(1)} ms)`],
    ['Worst event-loop delay', `${report.worstEventLoopDelayMs.toFixed(1)} ms`],
    ...(report.trace ? [['Trace', printable(report.trace)] as const] : []),
  ]);
  return [subject, ...(report.bytes > 0 ? plots(report) : []), results].join('\n\n');
}
