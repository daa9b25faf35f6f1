import { setImmediate as nextTurn } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { limitConcurrency, SortedList } from '../../packages/support/dist/index.js';

const SETTINGS = { seed: 1, numRuns: 30 };

test('a sorted list agrees with a sorted array', () => {
  const keys = fc.noBias(fc.array(fc.nat(3000), { maxLength: 2500, size: 'max' }));
  const property = fc.property(keys, fc.nat(3000), (toggled, from) => {
    const [list, set] = [new SortedList((key) => key), new Set()];
    for (const key of toggled) {
      if (set.delete(key)) list.delete(key);
      else if (set.add(key)) list.add(key);
    }
    const wanted = [...set].filter((key) => key >= from).sort((a, b) => a - b);
    expect([list.first(from), ...list.from(from)]).toEqual([wanted[0], ...wanted]);
  });
  fc.assert(property, SETTINGS);
});

test('a limit on concurrency holds, and outlasts failures', async () => {
  const inTurn = limitConcurrency(2);
  const counts = [];
  let running = 0;
  const task = async () => {
    counts.push(++running);
    await nextTurn();
    running--;
    throw new Error('failed');
  };
  await Promise.allSettled(Array.from({ length: 7 }, () => inTurn(task)));
  expect([counts.length, Math.max(...counts)]).toEqual([7, 2]);
});
