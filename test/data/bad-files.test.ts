import { randomBytes } from 'node:crypto';
import { readFileSync, renameSync, rmSync, truncateSync, utimesSync, writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { openDataset } from 'gpu-streams/data';
import { describe, expect, test } from 'vitest';
import { failureOf, gpuError } from '../conformance/support/rig.ts';
import { onEachDevice } from '../support/devices.ts';
import { idx, npy, npyWithHeader, runNumpy, safetensors, scratch } from './support/files.ts';
import { CACHES, checkedEpoch, datasetOf, loaderOf, readField } from './support/loading.ts';

const bytes = (length) => new Uint8Array(length).fill(1);
const tensor = (changes = {}) => ({ x: { dtype: 'U8', shape: [4], data_offsets: [0, 4], ...changes } });
const GOOD_IDX = idx(8, [100, 10], randomBytes(1000));

async function expectRefusal(source, path, cause, options = {}) {
  const error = await failureOf(openDataset({ x: source }, options));
  expect(error).toEqual(gpuError('BAD_DATA'));
  expect(error.message).toContain(path);
  expect(error.message).toMatch(cause);
}

function patched(file, offset, ...values) {
  const copy = Buffer.from(file);
  copy.set(values, offset < 0 ? copy.length + offset : offset);
  return copy;
}

describe('opening names the file and the cause', () => {
  test.for([
    ['an empty file', '', /is empty/],
    ['a wrong magic number', 'GIF89a\x1b[31m', /wrong magic number.*GIF89a\\x1B/],
    ['an HTML page', '\n<!DOCTYPE html><title>404</title>', /HTML page/],
    ['a gzipped HTML page', gzipSync('<html>404</html>'), /HTML page/],
    ['.npy values cut off', npy('<u4', [4], bytes(15)), /truncated/],
    ['a .npy header cut off', npy('<u4', [4]).subarray(0, 30), /truncated/],
    ['a future .npy version', patched(npy('<u4', [0]), 6, 4), /version 4/],
    ['a huge .npy header', patched(npy('<u4', [0]), 6, 2, 0, 0, 0, 0, 0x7f), /past the limit/],
    ['a .npy header with no shape', npyWithHeader("{'descr': '<u4', 'fortran_order': False}"), /'shape'/],
    ['a negative shape', npy('<u4', [-1]), /shape/],
    ['an impossible shape', npy('<u4', [2 ** 40, 2 ** 40]), /impossibly large/],
    ['IDX cut off', GOOD_IDX.subarray(0, 500), /truncated/],
    ['gzip cut off', gzipSync(GOOD_IDX).subarray(0, 500), /truncated/],
    ['IDX cut off and then gzipped', gzipSync(GOOD_IDX.subarray(0, 500)), /truncated/],
    ['gzip with a wrong checksum', patched(gzipSync(GOOD_IDX), -8, 1, 2, 3, 4), /corrupt/],
    ['gzip that declares a terabyte', gzipSync(idx(8, [2 ** 20, 2 ** 20])), /past its limit of 4294967296/],
    ['gzip with far more than it declares', gzipSync(idx(8, [1], bytes(2 ** 22))), /far more/],
    ['safetensors offsets past the end', safetensors(tensor(), bytes(3)), /truncated.*past the end/],
    ['safetensors offsets that do not fit', safetensors(tensor({ shape: [3] }), bytes(4)), /do not fit/],
    ['a safetensors dtype that is unknown', safetensors(tensor({ dtype: 'F8_E5M2' }), bytes(4)), /F8_E5M2/],
    ['a safetensors header that is not JSON', safetensors('{"x":'), /not valid JSON/],
    ['a huge safetensors header', patched(safetensors('{}'), 3, 0x7f), /past the limit/],
    [
      'several tensors and no name',
      safetensors({ ...tensor(), y: tensor().x }, bytes(4)),
      /name a tensor.*'y'/,
    ],
  ])('%s', async ([, content, cause]) => {
    const { write, openFiles } = scratch();
    const path = write('file', content);
    await expectRefusal([write('good', GOOD_IDX), path], path, cause);
    expect(openFiles()).toBe(0);
  });

  test("NumPy's arrays that are not rows of numbers", async (context) => {
    const { folder, path } = scratch();
    runNumpy(
      context,
      folder,
      `np.save('object', np.array([{}, None])); np.save('string', ['a']); np.save('complex', [1j])
np.save('structured', np.zeros(2, [('shape', 'i4')])); np.save('single', 1.0)`,
    );
    for (const name of ['object', 'string', 'complex', 'structured', 'single']) {
      await expectRefusal(path(`${name}.npy`), path(`${name}.npy`), new RegExp(`: .*${name}`));
    }
  });

  test('damaged and oversized archives', async (context) => {
    const { folder, path, write } = scratch();
    runNumpy(
      context,
      folder,
      "np.savez_compressed('a', x=np.ones(1000)); np.save('f', np.ones((9, 9), order='F'))",
    );
    const archive = readFileSync(path('a.npz'));
    await expectRefusal(write('cut', archive.subarray(0, -30)), 'cut', /truncated/);
    await expectRefusal(
      write('crc', patched(archive, archive.indexOf('PK\x01\x02') + 16, 1, 2)),
      'crc',
      /checksum/,
    );
    await expectRefusal({ path: path('a.npz'), tensor: 'y' }, 'a.npz', /no tensor 'y'.*'x'/);
    await expectRefusal([path('a.npz'), path('a.npz')], 'a.npz', /limit of 10000/, {
      maxDecodedBytes: 10_000,
    });
    await expectRefusal(path('f.npy'), 'f.npy', /Fortran.*limit of 100/, { maxDecodedBytes: 100 });
  });

  test('paths that are not files, and files that are not what was asked for', async () => {
    const { folder, path, write } = scratch();
    const five = write('five', bytes(5));
    await expectRefusal(path('missing'), 'missing', /no such file/);
    await expectRefusal(folder, folder, /is a folder/);
    await expectRefusal({ path: five, dtype: 'u16', window: 1 }, five, /5 bytes do not divide into u16/);
    await expectRefusal({ path: five, dtype: 'u8', window: 1, offset: 6 }, five, /offset 6 is past the end/);
    await expectRefusal({ path: write('idx', GOOD_IDX), dtype: 'f32' }, 'idx', /holds u8, not f32/);
    await expectRefusal([path('idx'), write('narrow', idx(8, [0, 9]))], 'narrow', /u8 \[ 9 \].*u8 \[ 10 \]/);
  });

  test('fields of unequal length', async () => {
    const { write, openFiles } = scratch();
    const opening = openDataset({ image: write('images', GOOD_IDX), label: { data: bytes(99) } });
    await expect(opening).rejects.toThrow(
      /unequal length: image .*images.* has 100 samples, label .* has 99/,
    );
    expect(openFiles()).toBe(0);
  });
});

describe('fuzzing', () => {
  const damage = fc.record({
    edits: fc.array(
      fc.tuple(fc.nat(), fc.oneof(fc.nat(255), fc.constantFrom(0, 255, ...Buffer.from("019(),'")))),
      {
        maxLength: 3,
      },
    ),
    cut: fc.oneof(fc.constant(0), fc.nat(60)),
  });

  async function fuzz(good) {
    const { write, openFiles } = scratch();
    const outcomes = new Set();
    const property = fc.asyncProperty(damage, async ({ edits, cut }) => {
      const file = Buffer.from(good.subarray(0, Math.max(1, good.length - cut)));
      for (const [at, value] of edits) file[at % file.length] = value;
      const path = write('file', file);
      const outcome = await readField(path, { batchSize: 2 ** 31 }).catch((error) => error);
      outcomes.add(outcome instanceof Error);
      if (outcome instanceof Error)
        expect([outcome.code, outcome.message]).toEqual(['BAD_DATA', expect.stringContaining(path)]);
      else
        expect(outcome.values).toHaveLength(
          outcome.shape.reduce((count, size) => count * size, outcome.length),
        );
    });
    await fc.assert(property, { seed: 5, numRuns: 300 });
    expect([outcomes.size, openFiles()]).toEqual([2, 0]);
  }

  test.for([
    ['.npy', npy('>i2', [3, 2], bytes(12))],
    ['IDX', idx(8, [3, 2], bytes(6))],
    ['gzip', gzipSync(idx(8, [3, 2], bytes(6)))],
    ['safetensors', safetensors(tensor(), bytes(4))],
  ])('a damaged %s file gives whole rows or BAD_DATA', ([, good]) => fuzz(good));

  test.for(['savez', 'savez_compressed'])('so does a damaged file from %s', (save, context) => {
    const { folder, path } = scratch();
    runNumpy(context, folder, `np.${save}('a', np.ones((3, 2), 'u1'))`);
    return fuzz(readFileSync(path('a.npz')));
  });
});

describe('an open file', () => {
  const [before, after] = [1, 2].map((value) => npy('<u4', [4], new Uint32Array(4).fill(value)));
  const valuesOf = async (loader) => {
    const values = [];
    for await (const { data } of loader) values.push(...data.x);
    return values;
  };
  async function opened() {
    const files = scratch();
    const path = files.write('x.npy', before);
    utimesSync(path, 1, 1);
    return { ...files, file: path, loader: loaderOf(await datasetOf({ x: path }), { batchSize: 2 }) };
  }

  test('that is written in place fails the epoch', async () => {
    const { file, loader } = await opened();
    writeFileSync(file, after);
    const error = await failureOf(valuesOf(loader));
    expect([error, error.message]).toEqual([
      gpuError('BAD_DATA'),
      expect.stringMatching(/x\.npy.*written to/),
    ]);
  });

  test('that is replaced or removed keeps its rows', async () => {
    const { file, write, loader } = await opened();
    renameSync(write('new.npy', after), file);
    expect(await valuesOf(loader)).toEqual([1, 1, 1, 1]);
    rmSync(file);
    expect(await valuesOf(loader)).toEqual([1, 1, 1, 1]);
  });
});

describe('a file that shrinks', () => {
  const ROWS = 5000;
  const content = npy(
    '<u4',
    [ROWS, 3],
    new Uint32Array(ROWS * 3).map((_, i) => i + 1),
  );

  async function expectFailure(size, options) {
    const path = scratch().write('x.npy', content);
    const loader = loaderOf(await datasetOf({ x: path }), { batchSize: 100, prefetch: 1, ...options });
    if (options.cache && options.cache !== 'none') truncateSync(path, size);
    async function* shrinking() {
      for await (const batch of loader) {
        if (batch.index === 1) truncateSync(path, size);
        yield batch;
      }
    }
    const error = await failureOf(checkedEpoch(shrinking()));
    expect(error).toEqual(gpuError('BAD_DATA'));
    expect(error.message).toMatch(/x\.npy.*shrunk/);
  }

  test.for([0, 30_001, content.length - 5])(
    'to %i bytes ends the epoch with an error, and no wrong row',
    (size) => expectFailure(size, { gatherThreads: 4 }),
  );

  onEachDevice('under a loader', ({ open }) => {
    test.for(CACHES)('with cache %s leaks nothing', async (cache) => {
      const device = await open();
      await expectFailure(100, { device, cache });
      await device.synchronize();
      expect(device.stats().liveBytes).toBe(0);
    });
  });
});
