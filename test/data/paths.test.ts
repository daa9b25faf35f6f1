import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { opendir } from 'node:fs/promises';
import { pathToFileURL } from 'node:url';
import { loadTensors, openDataset, openImages, openTable } from 'gpu-streams/data';
import { describe, expect, test } from 'vitest';
import { failureOf, gpuError } from '../conformance/support/rig.ts';
import { devices, openForTest } from '../support/devices.ts';
import { npy, scratch } from './support/files.ts';
import { readField } from './support/loading.ts';

const holding = (value) => npy('|u1', [1], Uint8Array.of(value));
const valuesAt = async (source) => (await readField(source)).values;

describe('a path', () => {
  test('may be in any form that Node gives', async () => {
    const { folder, write } = scratch();
    const file = write('größe #1%.npy', holding(7));
    const url = pathToFileURL(file);
    const [entry] = readdirSync(folder, { withFileTypes: true });
    for (const path of [file, url, url.href, Buffer.from(file), entry]) {
      for (const source of [path, [path], new Set([path]), { path }, { path: [path].values() }])
        expect(await valuesAt(source)).toEqual([7]);
    }
    expect(await valuesAt(await opendir(folder))).toEqual([7]);
  });

  test('need not be UTF-8', async () => {
    const { folder } = scratch();
    const path = Buffer.from(`${folder}/\xe9.npy`, 'latin1');
    writeFileSync(path, holding(3));
    expect(await valuesAt(path)).toEqual([3]);
  });

  test('is not mistaken for data, nor the reverse', async () => {
    await expect(openDataset({ x: Buffer.of(1, 0, 2) })).rejects.toThrow(/\{ data, shape \}/);
    await expect(openDataset({ x: [1, 2] })).rejects.toThrow(/each of x.path to be a path/);
    await expect(openDataset({ x: new URL('https://example.com/x.npy') })).rejects.toThrow(/scheme file/);
  });

  test.for([
    ['openDataset', (path) => openDataset({ x: path })],
    ['a field', (path) => openDataset({ x: { path } })],
    ['openTable', openTable],
    ['openImages', (path) => openImages(path, { size: 8 })],
    ['loadTensors', loadTensors],
  ])("for %s is not awaited from a device's stream", async ([, open]) => {
    const device = await openForTest(devices[0]);
    const error = await failureOf(open(device.createStream()));
    expect(error).toBeInstanceOf(TypeError);
    expect(error.message).toMatch(/to be a path.*Stream/);
  });
});

describe('a glob', () => {
  function shards() {
    const { path, write } = scratch();
    for (const number of [10, 9, 2, 0, 1]) {
      write(`part-${number}.npy`, holding(number));
      write(`${String(number).padStart(3, '0')}.npy`, holding(100 + number));
    }
    mkdirSync(path('part-folder.npy'));
    write('.part-5.npy', holding(5));
    return { path, write };
  }

  test('gives its files in order, with numbers by value, and no folders or hidden files', async () => {
    const { path } = shards();
    expect(await valuesAt(path('*part-*.npy'))).toEqual([0, 1, 2, 9, 10]);
    expect(await valuesAt(path('{000..002}.npy'))).toEqual([100, 101, 102]);
    expect(await valuesAt(path('part-{9..10}.npy'))).toEqual([9, 10]);
    expect(await valuesAt(path('**/part-?.{npy,npz}'))).toEqual([0, 1, 2, 9]);
    expect(await valuesAt([path('01?.npy'), path('part-[01].npy')])).toEqual([110, 0, 1]);
  });

  test('yields to a file of that very name', async () => {
    const { write } = shards();
    expect(await valuesAt(write('part-[01].npy', holding(55)))).toEqual([55]);
  });

  test.for([
    ['*.bin', '*.bin'],
    ['{000..003}.npy', '003.npy'],
    ['part-{1..3}.*', 'part-3.*'],
  ])('%s names what is missing', async ([pattern, missing]) => {
    const error = await failureOf(valuesAt(shards().path(pattern)));
    expect([error, error.message]).toEqual([gpuError('BAD_DATA'), expect.stringContaining(`${missing}": `)]);
    expect(error.message).toMatch(/no such file/);
  });

  test('with a huge range is refused before it is expanded', () =>
    expect(valuesAt('{0..999}/{0..99999999}.npy')).rejects.toThrow(/past the limit of 65536/));
});
