import { existsSync, readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { dtypes } from 'gpu-streams';
import { createNpyWriter, openDataset } from 'gpu-streams/data';
import { expect, test } from 'vitest';
import { appendRows, linkAsNpy, readRows } from '../../../packages/cli/dist/commands/infer/saving/rows.js';
import { range } from '../../conformance/support/rig.ts';
import { scratchFolder } from '../../support/scratch.ts';

/** A file of three rows, which were added in two goes. */
async function withRows(dtype, rowShape) {
  const folder = scratchFolder();
  const { bytes, Array: Values } = dtypes[dtype];
  const width = rowShape.reduce((count, size) => count * size, 1);
  const data = new Values(Uint8Array.from(range(3 * width * bytes, (i) => i % 61)).buffer);
  const path = join(folder, 'rows');
  await appendRows(
    path,
    [{ data: data.subarray(0, width) }, { data: data.subarray(width, 2 * width) }],
    true,
  );
  await appendRows(path, [{ data: data.subarray(2 * width) }], false);
  return { path, data, width, array: { dtype, shape: [3, ...rowShape] }, at: (name) => join(folder, name) };
}

test.for(Object.keys(dtypes))('rows of %s become the file that createNpyWriter writes', async (dtype) => {
  for (const rowShape of [[], [5], [2, 1, 3]]) {
    const { path, data, width, array, at } = await withRows(dtype, rowShape);
    await expect(openDataset({ rows: path })).rejects.toMatchObject({ code: 'BAD_DATA' });
    expect((await readRows(path, 1, { dtype, shape: [2, ...rowShape] })).data).toEqual(data.slice(width));

    const writer = await createNpyWriter(at('written.npy'), array);
    await writer.write([0, 1, 2], data);
    await writer.close();
    expect(await linkAsNpy(path, at('linked.npy'), array)).toBe(true);
    expect(readFileSync(at('linked.npy'))).toEqual(readFileSync(at('written.npy')));
  }
});

test('rows that have been cut short are neither linked nor read', async () => {
  const { path, array, at } = await withRows('f32', [4]);
  truncateSync(path, 128 + 47);
  expect(await linkAsNpy(path, at('linked.npy'), array)).toBe(false);
  expect(existsSync(at('linked.npy'))).toBe(false);
  await expect(readRows(path, 0, array)).rejects.toThrow(/Cannot read .*rows: it has been cut short/);
});

test('rows can still be copied where their header is too long, or the link cannot be made', async () => {
  for (const [rowShape, name] of [
    [range(24, () => 1), 'linked.npy'],
    [[4], 'absent/linked.npy'],
  ]) {
    const { path, data, array, at } = await withRows('i32', rowShape);
    expect(await linkAsNpy(path, at(name), array)).toBe(false);
    expect((await readRows(path, 0, array)).data).toEqual(data);
  }
});
