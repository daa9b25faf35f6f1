import { expect, test } from 'vitest';
import { Bench } from '../../bench/dist/harness/bench.js';
import { changesToMarkdown } from '../../bench/dist/report/changes.js';
import { targetsToMarkdown, toMarkdown } from '../../bench/dist/report/markdown.js';

/** The results of a run that has two grouped contests and one alone, each with a target. */
async function run({ ours = 8, only = undefined } = {}) {
  const entries = [];
  const bench = new Bench(undefined, { only }, (entry) => entries.push(entry));
  const contestants = { ours: () => ({ rate: ours, CPU: 150 }), peer: () => ({ rate: 4, CPU: 100 }) };
  for (const [title, group] of [['Small', 'Sizes'], ['Large', 'Sizes'], ['Alone']]) {
    const result = await bench.compare({ title, group, metrics: { rate: 'GB/s', CPU: '%' }, contestants });
    bench.target(`${title} over the peer`, result('ours', 'rate').median / 4, { atLeast: 3 });
  }
  return { date: '', command: '', device: {}, host: {}, suites: [{ title: 'Suite', entries }] };
}

test('the tables have each measurement once beside its peers, and the targets stand apart', async () => {
  const results = await run();
  expect(toMarkdown(results).split('\n').slice(4)).toEqual([
    '| Sizes, GB/s (%) | ours | peer |',
    '| --- | ---: | ---: |',
    '| Small | 8 (150) | 4 (100) |',
    '| Large | 8 (150) | 4 (100) |',
    '',
    '| Alone | rate, GB/s | CPU, % |',
    '| --- | ---: | ---: |',
    '| ours | 8 | 150 |',
    '| peer | 4 | 100 |',
    '',
  ]);
  expect(targetsToMarkdown(results)).toContain('| Alone over the peer | missed | 2× | at least 3× |');
});

test('a filter by title leaves out the other contests and their targets', async () => {
  const { entries } = (await run({ only: '^large' })).suites[0];
  expect([...new Set(entries.map(({ title }) => title))]).toEqual(['Large', 'Large over the peer']);
});

test('a lower rate than in an earlier run is marked as worse', async () => {
  const changes = changesToMarkdown(await run(), await run({ ours: 6 }));
  expect(changes).toContain('| Alone: rate, ours (GB/s) | worse | 8 | 6 |');
  expect(changes).toContain('| Alone: rate, peer (GB/s) |  | 4 | 4 |');
});
