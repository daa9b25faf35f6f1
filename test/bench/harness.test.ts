import { describe, expect, onTestFinished, test } from 'vitest';
import { Bench } from '../../bench/dist/harness/bench.js';
import { AbsentError, Peer } from '../../bench/dist/harness/peer.js';
import { summarise } from '../../bench/dist/harness/statistics.js';
import { toChart } from '../../bench/dist/report/chart.js';
import { toMarkdown } from '../../bench/dist/report/markdown.js';

function newBench() {
  const entries = [];
  return { entries, bench: new Bench(undefined, { quick: false }, (entry) => entries.push(entry)) };
}

function startPeer(command, args, timeoutSeconds = 20) {
  const peer = new Peer(command, args, timeoutSeconds);
  onTestFinished(() => peer.close());
  return peer;
}

test('a summary has the median and the p99 by nearest rank', () => {
  const samples = Array.from({ length: 200 }, (_, index) => 200 - index);
  expect(summarise(samples)).toEqual({ median: 100.5, p99: 198, mean: 100.5, min: 1, max: 200, count: 200 });
});

describe('a contest', () => {
  test('takes turns, and throws the warm-up away', async () => {
    let order = '';
    const contestant = (name) => (round) => {
      order += name;
      return { time: round };
    };
    const contestants = { a: contestant('a'), b: contestant('b') };
    const result = await newBench().bench.compare({
      title: 'T',
      metrics: { time: 's' },
      rounds: 2,
      contestants,
    });
    expect(order).toBe('abbaab');
    expect(result('a', 'time')).toMatchObject({ min: 0, max: 1, count: 2 });
  });

  test('goes on without a contestant that fails or is absent', async () => {
    const { bench, entries } = newBench();
    const contestants = {
      good: () => ({ time: 2 }),
      bad: () => Promise.reject(new Error('wrong')),
      absent: undefined,
    };
    const result = await bench.compare({ title: 'T', metrics: { time: 's' }, contestants });
    for (const name of Object.keys(contestants))
      bench.target(name, result(name, 'time').median, { atMost: 2 });
    bench.target('good', result('good', 'time').median, { atLeast: 3 });
    expect(entries.map((entry) => entry.verdict ?? entry.contestant ?? entry.text)).toEqual([
      'T, bad: wrong',
      'good',
      'met',
      'not measured',
      'not measured',
      'missed',
    ]);
  });
});

describe('a peer', () => {
  test('that is not installed is absent', async () => {
    await expect(startPeer('/no/such/program', []).reply()).rejects.toBeInstanceOf(AbsentError);
  });

  test('that dies is reported with its last words', async () => {
    const peer = startPeer('sh', ['-c', 'echo broken >&2; exit 3']);
    await expect(peer.call('anything')).rejects.toThrow('ended with 3: broken');
  });

  test('that hangs is given up on', async () => {
    await expect(startPeer('sleep', ['60'], 0.1).reply()).rejects.toThrow('no answer within 0.1 s');
  });
});

test('names stay text in the tables and the chart', () => {
  const { bench, entries } = newBench();
  bench.record('a <b> | c & d', 'ms', [1, 2, 3]);
  const device = { name: 'GPU', id: 'cuda:0' };
  const results = { date: '', command: '', device, host: {}, suites: [{ title: 'Suite', entries }] };
  expect(toMarkdown(results)).toContain('| a \\<b\\> \\| c \\& d (ms) | gpu-streams | 2 | 3 | 3 |');
  expect(toChart(results, [/./])).toContain('>a &#60;b&#62; | c &#38; d<');
});
