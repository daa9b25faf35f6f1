import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { appendFileSync, readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { Histogram } from '../../packages/cli/dist/commands/scan/histogram.js';
import { compileScan } from '../../packages/cli/dist/commands/scan/scan.js';
import { devices, onEachDevice } from '../support/devices.js';
import { scratchFolder } from '../support/scratch.ts';
import { gpuStreams } from './command.js';

const CHUNK = 65_536;

function noise(length: number) {
  return createHash('shake128', { outputLength: length }).update('seed').digest();
}

function fileOf(bytes: Uint8Array | string, name = 'input.bin') {
  const path = join(scratchFolder(), name);
  writeFileSync(path, bytes);
  return path;
}

function scanToJson(...args: string[]) {
  const { status, stdout, stderr } = gpuStreams(['scan', '--json', ...args]);
  expect(status, stderr).toBe(0);
  return JSON.parse(stdout);
}

onEachDevice('scan', ({ info, open: openDevice }) => {
  test('counts every byte, and gives the entropy of each chunk in order', () => {
    const everyValue = Uint8Array.from({ length: CHUNK }, (_, i) => i);
    const bytes = Buffer.concat([
      Buffer.alloc(CHUNK),
      everyValue,
      Buffer.alloc(CHUNK, 'ab'),
      noise(5 * CHUNK),
      Buffer.from('xyz'),
    ]);
    const expected = new Array(256).fill(0);
    for (const byte of bytes) expected[byte]++;

    const report = scanToJson(fileOf(bytes), '--device', info.id);
    expect(report).toMatchObject({
      bytes: bytes.length,
      device: { id: info.id },
      chunkBytes: CHUNK,
      matchesCpu: true,
    });
    expect(report.histogram).toEqual(expected);
    expect(report.entropy).toEqual(
      [0, 8, 1, 8, 8, 8, 8, 8, Math.log2(3)].map((bits) => expect.closeTo(bits, 2)),
    );
  });

  test('counts a chunk that is uploaded in several pieces', async () => {
    const runs = [2 ** 23, 2 ** 23, 5];
    const bytes = Buffer.concat(runs.map((length, value) => Buffer.alloc(length, value)));
    const scan = await compileScan(await openDevice());
    await using file = await open(fileOf(bytes));
    const found = [];
    for await (const { counts } of scan(file, bytes.length, 2 ** 25)) found.push([...counts.subarray(0, 4)]);
    expect(found).toEqual([[...runs, 0]]);
  });

  test('holds only a few chunks at once', async () => {
    const scan = await compileScan(await openDevice({ memoryLimit: 20 * CHUNK }));
    await using file = await open(fileOf(noise(200 * CHUNK)));
    let scanned = 0;
    for await (const chunk of scan(file, 200 * CHUNK, CHUNK)) scanned += chunk.length;
    expect(scanned).toBe(200 * CHUNK);
  });

  test('rejects, and leaves nothing live, if the file shrinks', async () => {
    const device = await openDevice();
    const scan = await compileScan(device);
    await using file = await open(fileOf(noise(CHUNK + 10)));
    const drain = async () => {
      for await (const _ of scan(file, 9 * CHUNK, CHUNK));
    };
    await expect(drain()).rejects.toThrow('The file ended early');
    await device.synchronize();
    expect(device.stats().liveBytes).toBe(0);
  });
});

describe('gpu-streams scan', () => {
  test('scans the node executable by default, and reports for a person', () => {
    const { status, stdout, stderr } = gpuStreams(['scan']);
    expect(status, stderr).toBe(0);
    expect(stderr).toMatch(/Scanning .* 100%/);
    expect(stdout).toContain(process.execPath);
    expect(stdout).toMatch(/Device .*█.*match.*Throughput +[\d.]+ .iB\/s.*delay +[\d.]+ ms/s);
  });

  test('an empty file works', () => {
    const path = fileOf('');
    expect(scanToJson(path)).toMatchObject({
      bytes: 0,
      histogram: new Array(256).fill(0),
      entropy: [],
      bytesPerSecond: 0,
    });
    const { status, stdout } = gpuStreams(['scan', path]);
    expect(status).toBe(0);
    expect(stdout).not.toMatch(/NaN|undefined|Infinity/);
  });

  test('a count past 2^32 stays exact', () => {
    const histogram = new Histogram();
    for (let i = 0; i < 3; i++) histogram.add(new Uint32Array(256).fill(2 ** 32 - 1));
    expect(histogram.counts[255]).toBe(3 * (2 ** 32 - 1));
  });

  test('a file larger than 4 GiB is counted exactly', { timeout: 300_000, tags: 'long' }, () => {
    const path = fileOf('a');
    truncateSync(path, 2 ** 32 + 2);
    appendFileSync(path, 'zz');
    const { histogram, matchesCpu } = scanToJson(path);
    expect([histogram[0], histogram[0x61], histogram[0x7a], matchesCpu]).toEqual([2 ** 32 + 1, 1, 2, true]);
  });

  test('control characters in a name are shown, not sent to the terminal', () => {
    expect(gpuStreams(['scan', fileOf('x', 'größe\u001b[2J\n.bin')]).stdout).toContain(
      'größe\\x1b[2J\\x0a.bin',
    );
  });

  test.each([
    [['absent'], 'Cannot scan absent: no such file or directory'],
    [['.'], 'Cannot scan .: it is a folder'],
    [['pipe'], 'Cannot scan pipe: it is not a regular file'],
    [
      ['data', '--trace', 'absent/t.json'],
      'Cannot write the trace to absent/t.json: no such file or directory',
    ],
    [['data', '--trace', '.'], 'Cannot write the trace to .: it is a folder'],
    [['data', '--trace', './data'], 'Cannot write the trace to ./data: it is the file being scanned'],
  ])('%j fails in one line', (args, message) => {
    const cwd = scratchFolder();
    writeFileSync(join(cwd, 'data'), 'data');
    execFileSync('mkfifo', [join(cwd, 'pipe')]);
    expect(gpuStreams(['scan', ...args], { cwd })).toMatchObject({
      status: 1,
      stdout: '',
      stderr: `gpu-streams: ${message}\n`,
    });
    expect(statSync(join(cwd, 'data')).size).toBe(4);
  });

  test('an unknown device fails, naming those present', () => {
    const { status, stderr } = gpuStreams(['scan', '--device', 'cuda:99']);
    expect(status).toBe(1);
    expect(stderr).toContain(devices[0].id);
  });

  test('--trace saves JSON or SVG, by the name', () => {
    const path = fileOf(noise(3 * CHUNK));
    scanToJson(path, '--trace', `${path}.json`);
    const { traceEvents } = JSON.parse(readFileSync(`${path}.json`, 'utf8'));
    expect(traceEvents.filter((event) => event.name === 'count_bytes')).toHaveLength(3);

    scanToJson(path, '--trace', `${path}.svg`);
    expect(readFileSync(`${path}.svg`, 'utf8')).toMatch(/<svg.*count_bytes/s);
  });
});
