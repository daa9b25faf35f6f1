import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { range } from '../conformance/support/rig.ts';
import { npy, scratch } from '../data/support/files.ts';
import { sorted } from '../data/support/loading.ts';

const EXAMPLE = fileURLToPath(new URL('../../examples/dist/shards.js', import.meta.url));

test('under mpirun -n 4, the shards cover the data once', ({ skip }) => {
  skip(!/Open MPI|OpenRTE/.test(spawnSync('mpirun', ['--version']).stdout), 'Open MPI is not installed');
  const { folder, path, write } = scratch();
  const files = [70, 33].map((rows) => write(`${rows}.npy`, npy('|u1', [rows], new Uint8Array(rows))));
  const asRoot = process.getuid() === 0 ? ['--allow-run-as-root'] : [];
  const command = [process.execPath, EXAMPLE, '--out', folder, '--batch-size', '5', ...files];
  const { status, stderr } = spawnSync('mpirun', [...asRoot, '--oversubscribe', '-n', '4', ...command], {
    timeout: 50_000,
  });
  expect(status, String(stderr)).toBe(0);

  const ranks = range(4, (rank) => JSON.parse(readFileSync(path(`rank-${rank}.json`), 'utf8')));
  expect(ranks.map((batches) => batches.length)).toEqual([6, 6, 6, 6]);
  expect(sorted(ranks.flat(2))).toEqual(range(103));
});
