import { inspect } from 'node:util';
import fc from 'fast-check';
import { dtypes } from 'gpu-streams';
import { concat, mix } from 'gpu-streams/data';
import { describe, expect, test } from 'vitest';
import { datasetOf } from '../../packages/data/dist/sources/dataset-of.js';
import { range as selectRange } from '../../packages/data/dist/storage/column.js';
import { addon } from '../../packages/native/dist/index.js';
import { failureOf, gpuError, range } from '../conformance/support/rig.ts';
import { onEachDevice } from '../support/devices.ts';
import {
  BYTES,
  checkedLists,
  LIST,
  listsOf,
  rowsOf,
  STRING,
  segmentOf,
  someRows,
  storageForTest,
  tableOf,
  textOf,
} from './support/lists.ts';
import { collect, loaderOf, numbered, valuesOf } from './support/loading.ts';

const ROWS = rowsOf(range(50, (i) => (i * 7) % 11));

const batchings = fc.record({
  batchSize: fc.constantFrom(1, 3, 32),
  shuffle: fc.boolean(),
  seed: fc.nat(),
  lastBatch: fc.constantFrom('keep', 'drop', 'pad'),
  shard: fc.constantFrom(undefined, { rank: 2, world: 3 }),
});

/** Lists fall into the same batches as rows of one size do, and arrive as the plain model has them. */
function matchesModel(device, numRuns, change = (dataset) => dataset) {
  return fc.assert(
    fc.asyncProperty(
      someRows(300),
      batchings,
      fc.constantFrom(0, -1, -100),
      async (rows, batching, padValue) => {
        const loader = loaderOf(change(await listsOf(rows, { perSegment: 60 })), {
          ...batching,
          padValue,
          device,
        });
        const plain = loaderOf(await numbered(rows.length), batching);
        const wanted = await collect(plain, (batch) => batch.indices.slice(0, batch.validSize));
        expect(await checkedLists(loader, rows, padValue)).toEqual(wanted);
      },
    ),
    { seed: 15, numRuns },
  );
}

describe('a data set of lists and strings', () => {
  test('describes, prints and reads its rows', async () => {
    const dataset = await listsOf(ROWS);
    expect(dataset.fields).toEqual({ tokens: LIST, id: { dtype: 'i32', shape: [] }, text: STRING });
    expect(inspect(dataset)).toBe('Dataset <50 samples of tokens: i32[null], id: i32[], text: string>');
    for (const [i, row] of ROWS.entries())
      expect(await dataset.get(i)).toEqual({
        tokens: Int32Array.from(row),
        id: Int32Array.of(i),
        text: textOf(row),
      });
    expect([...(await dataset.select([3, 0, 1]).lengths('tokens'))]).toEqual([10, 0, 7]);
    await expect(dataset.lengths('id')).rejects.toThrow(/rows vary in length, among tokens: i32\[null\]/);
    await dataset.close();
    await expect(dataset.get(0)).rejects.toEqual(gpuError('CLOSED'));
    await expect(collect(loaderOf(dataset, { batchSize: 2 }))).rejects.toEqual(gpuError('CLOSED'));
  });

  test('is padded to the longest row of each batch', () => matchesModel(undefined, 30));

  test('is padded alike after map', () =>
    matchesModel(undefined, 15, (dataset) => dataset.map((sample) => sample)));

  test('keeps its fields together through views, weights and resuming', async () => {
    const dataset = await listsOf(ROWS);
    const [a, b] = dataset.split([30, 20], { seed: 3 });
    const idsOf = async (view) => (await checkedLists(loaderOf(view, { batchSize: 8 }), ROWS)).flat();
    expect(await idsOf(concat([a, dataset.select([4, 4]), b]))).toEqual([
      ...(await idsOf(a)),
      4,
      4,
      ...(await idsOf(b)),
    ]);
    const mixed = mix([a, b].map((part) => ({ dataset: part, weight: part.length })));
    expect(new Set(await idsOf(mixed)).size).toBe(50);

    const options = { batchSize: 4, seed: 1, weights: range(50, (i) => i % 2), shard: { rank: 1, world: 2 } };
    const whole = await checkedLists(loaderOf(dataset, options), ROWS);
    expect(whole.flat().every((id) => id % 2 === 1)).toBe(true);
    const resumed = loaderOf(await listsOf(ROWS, { perSegment: 50 }), options);
    resumed.restore({ ...loaderOf(dataset, options).state(), batch: 2 });
    expect(await checkedLists(resumed, ROWS)).toEqual(whole.slice(2));
    const other = loaderOf(await listsOf(ROWS.with(1, [...ROWS[1], 0])), options);
    expect(() => other.restore(resumed.state())).toThrow('another data set');
  });

  test('may have a segment for each row', async () => {
    const rows = rowsOf(range(1100, (i) => i % 4));
    const loader = loaderOf(await listsOf(rows, { perSegment: 1 }), { batchSize: 600 });
    expect((await checkedLists(loader, rows)).flat()).toEqual(range(1100));
  });

  test.for(['u8', 'i16', 'f32', 'f64'])(
    'is padded alike past the CPU caches, as for a GPU, in %s',
    async (dtype) => {
      const rows = rowsOf([3, 0, 100, 17]);
      const dataset = await listsOf(rows, { dtype });
      const [ioThreads, samples] = [addon().createIoThreads(1), selectRange(4)];
      const padding = new Uint8Array(dtypes[dtype].Array.of(251).buffer);
      const places = {
        lengths: await dataset.lengths('tokens'),
        starts: Float64Array.of(0, 301, 602, 903),
        padding,
      };
      const target = new dtypes[dtype].Array(1206);
      await dataset.columns.tokens
        .placed(places)
        .gather(ioThreads, samples, target.subarray(1, -1), { bypassCache: true });
      expect([...target]).toEqual([0, ...rows.flatMap((row) => range(301, (i) => row[i] ?? 251)), 0]);
    },
  );

  test('is mapped in worker threads', async () => {
    const mapped = (await listsOf(ROWS)).map(new URL('./support/reverse.js', import.meta.url));
    const loader = loaderOf(mapped, { batchSize: 16, concurrency: 1 });
    const batches = await collect(loader, ({ data, shapes, lengths, extra }) =>
      Array.from(lengths.tokens, (length, row) => [
        [...data.tokens.subarray(row * shapes.tokens[1]).subarray(0, length)],
        extra.words[row].join('→'),
      ]),
    );
    expect(batches.flat()).toEqual(ROWS.map((row) => [row.toReversed(), textOf(row)]));
  });

  test('may have items of a fixed shape, and converts its values', async () => {
    const dataset = await listsOf(rowsOf([2, 0, 4]), { item: [2], dtype: 'f64' });
    const [batch] = await collect(loaderOf(dataset, { batchSize: 3, padValue: { tokens: 0.5 } }));
    expect(batch.shapes.tokens).toEqual([3, 2, 2]);
    expect([...batch.lengths.tokens]).toEqual([1, 0, 2]);
    expect(batch.data.tokens).toEqual(Float64Array.of(1, 2, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 3, 4, 5, 6));
    await expect(listsOf([[300]], { dtype: 'u8' })).rejects.toThrow('as u8: it holds the value 300');
  });

  test('gives text as it was written, and bytes that are its own', async () => {
    const texts = ['\uFEFFmark', '', 'naïve 🙂', 'a\0b'];
    const blobs = [Uint8Array.of(255, 0), new Uint8Array(0), Uint8Array.of(1), Uint8Array.of(2, 3)];
    const dataset = await tableOf({ text: [STRING, texts], blob: [BYTES, blobs] });
    const [batch] = await collect(loaderOf(dataset, { batchSize: 5, lastBatch: 'pad' }));
    expect([batch.data, batch.lengths, { ...batch.extra }]).toEqual([{}, {}, { text: texts, blob: blobs }]);
    expect(batch.extra.text).toBe(batch.extra.text);
    expect(batch.extra.blob.map(({ buffer }) => buffer.byteLength)).toEqual([2, 0, 1, 2]);
  });

  test('refuses a string that is not UTF-8, even if its neighbour would complete it', async () => {
    const dataset = await tableOf({ text: [STRING, ['ok', Uint8Array.of(0xc3), Uint8Array.of(0xa9)]] });
    const message = "Cannot read 'text' of sample 1: it is not valid UTF-8";
    expect(await failureOf(dataset.get(1))).toMatchObject({
      code: 'BAD_DATA',
      message: expect.stringContaining(message),
    });
    await expect(collect(loaderOf(dataset, { batchSize: 3 }), ({ extra }) => extra.text)).rejects.toThrow(
      message,
    );
    const skipping = loaderOf(
      dataset.map((sample) => sample),
      { batchSize: 3, onError: 'skip' },
    );
    expect(await collect(skipping, ({ extra }) => extra.text)).toEqual([['ok']]);
  });

  test('reads each row whose offsets make sense, and refuses the others', () =>
    fc.assert(
      fc.asyncProperty(
        fc.array(
          fc.oneof({ arbitrary: fc.bigInt(-1n, 9n), weight: 5 }, fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n)),
          { minLength: 2 },
        ),
        fc.boolean(),
        async (numbers, isWide) => {
          const storage = storageForTest();
          const offsets = isWide ? BigInt64Array.from(numbers) : Int32Array.from(numbers, Number);
          const values = Int32Array.from(range(8));
          const layouts = { x: { ...LIST, segments: [await segmentOf(storage, offsets, values)] } };
          const dataset = await datasetOf([{ origin: 'x', layouts }], storage, { fingerprint: 'x' });
          const loader = loaderOf(dataset, { batchSize: 1 });
          for (let row = 0; row < dataset.length; row++) {
            const [from, to] = [Number(offsets[row]), Number(offsets[row + 1])];
            loader.restore({ ...loader.state(), batch: row });
            const batch = loader[Symbol.asyncIterator]().next();
            if (from >= 0 && from <= to && to <= 8) {
              expect((await batch).value.data.x).toEqual(values.slice(from, to));
            } else {
              const message = expect.stringContaining("the segment: a row's offsets go from");
              expect(await failureOf(batch)).toMatchObject({ code: 'BAD_DATA', message });
              expect(() => dataset.pack('x', { length: 1 })).toThrow(gpuError('BAD_DATA'));
            }
          }
        },
      ),
      { seed: 15, numRuns: 40 },
    ));

  test('refuses a segment that reaches past its region', async () => {
    const storage = storageForTest();
    const good = await segmentOf(storage, Int32Array.of(0, 1), Int32Array.of(1));
    for (const bad of [
      { rows: 3 },
      { values: { ...good.values, items: 2 } },
      { values: { ...good.values, items: 2 ** 62 } },
      { offsets: { ...good.offsets, offset: -8 } },
    ]) {
      const layouts = { x: { ...LIST, segments: [{ ...good, ...bad }] } };
      await expect(datasetOf([{ origin: 'x', layouts }], storage, {})).rejects.toEqual(gpuError('BAD_DATA'));
    }
  });
});

describe('padValue', () => {
  test.for([
    ['i64', 2n ** 62n + 1n, 2n ** 62n + 1n],
    ['u64', 7, 7n],
    ['f16', -Infinity, 0xfc00],
    ['f32', Number.NaN, Number.NaN],
  ])('pads %s with %s', async ([dtype, padValue, stored]) => {
    const dataset = await listsOf([[], [1, 2, 3]], { dtype });
    for (const source of [dataset, dataset.map((sample) => sample)]) {
      const [batch] = await collect(loaderOf(source, { batchSize: 2, padValue }));
      expect([...batch.data.tokens.subarray(0, 3)]).toEqual([stored, stored, stored]);
    }
  });

  test('is refused where it cannot be kept, or would do nothing', async () => {
    const dataset = await listsOf([[1]], { dtype: 'u16' });
    const using =
      (padValue, source = dataset, rest = {}) =>
      () =>
        loaderOf(source, { batchSize: 1, padValue, ...rest });
    for (const value of [-1, 0.5, 65536, 2n ** 64n])
      expect(using(value)).toThrow(/padValue of tokens.*u16 can hold/);
    expect(using('0')).toThrow(TypeError);
    expect(using({ id: 1 })).toThrow(TypeError);
    expect(using(1, await numbered(1))).toThrow('the source has no such field');
    expect(
      using(
        1,
        dataset.map((sample) => sample),
        { collate: () => ({}) },
      ),
    ).toThrow('does not go with padValue');
  });
});

describe('lists from the code of the user', () => {
  const fields = { pairs: { dtype: 'u8', shape: [null, 2] } };
  const samples = [[[1, 2]], [1, 2, 3], Uint8Array.of(3, 4, 5, 6), [256, 0], 7, []].map((pairs) => ({
    pairs,
  }));

  test.for([
    ['get()', { length: 6, fields, get: (index) => samples[index] }, {}],
    ['an iterable', samples, { fields }],
  ])('are checked and padded, from %s', async ([, source, options]) => {
    const errors = [];
    const onError = (error) => errors.push(error.message);
    const [batch] = await collect(loaderOf(source, { ...options, batchSize: 6, padValue: 9, onError }));
    expect(batch.shapes.pairs).toEqual([3, 2, 2]);
    expect([...batch.data.pairs]).toEqual([1, 2, 9, 9, 3, 4, 5, 6, 9, 9, 9, 9]);
    expect([...batch.lengths.pairs]).toEqual([1, 2, 0]);
    expect(errors).toEqual(
      [/sample 1 to have whole items/, /sample 3 to be a value of u8/, /sample 4 to be a Uint8Array/].map(
        (pattern) => expect.stringMatching(pattern),
      ),
    );
  });

  test('may vary only in their first axis', () => {
    for (const shape of [
      [2, null],
      [null, null],
      [null, 0],
    ])
      expect(() => loaderOf([], { batchSize: 1, fields: { x: { dtype: 'u8', shape } } })).toThrow(
        /fields.x.shape/,
      );
  });
});

onEachDevice('lists', ({ open }) => {
  test('are padded to the longest row of each batch', async () => matchesModel(await open(), 12));

  test('are padded alike after map', async () =>
    matchesModel(await open(), 4, (dataset) => dataset.map((sample) => sample)));

  test('share loads, in which each batch is aligned and lasts for its turn', async () => {
    const rows = rowsOf(range(2000, (i) => (i * i) % 37));
    const loader = loaderOf(await listsOf(rows, { perSegment: 500 }), {
      device: await open(),
      batchSize: 32,
      shuffle: true,
    });
    expect((await checkedLists(loader, rows)).flat()).toHaveLength(2000);
    const buffers = await collect(loader, ({ data, deviceLengths }) => {
      expect([data.tokens.pointer % 128n, deviceLengths.tokens.pointer % 128n]).toEqual([0n, 0n]);
      return [data.tokens, deviceLengths.tokens];
    });
    expect(buffers.flat().every(({ closed }) => closed)).toBe(true);
  });

  test('keep within a memory limit, with a rare long row', async () => {
    const rows = range(3000, (i) => new Int32Array(i === 1501 ? 4000 : 100).fill(i));
    const device = await open({ memoryLimit: 4 * 2 ** 20 });
    const loader = loaderOf(await tableOf({ x: [LIST, rows] }), { device, batchSize: 32 });
    const widths = await collect(loader, ({ shapes }) => shapes.x[1]);
    expect(widths).toEqual(range(94, (i) => (i === 46 ? 4000 : 100)));
  });

  test('arrive beside a field that is read in place', async () => {
    const [length, width] = [600, 8192];
    const storage = storageForTest();
    const region = await storage.copy(
      new Uint32Array(length * width).map((_, i) => i),
      'x',
    );
    const lists = await segmentOf(
      storage,
      Int32Array.from(range(length + 1)),
      Int32Array.from(range(length)),
    );
    const layouts = {
      y: { ...LIST, segments: [lists] },
      x: {
        dtype: 'u32',
        shape: [width],
        segments: [{ region, offset: 0, rows: length, stride: 4 * width, dtype: 'u32', bigEndian: false }],
      },
    };
    const device = await open();
    const loader = loaderOf(await datasetOf([{ origin: 'x', layouts }], storage, {}), {
      device,
      batchSize: 32,
      shuffle: true,
    });
    const checkEpoch = () =>
      collect(loader, async ({ data, indices, deviceLengths }) => {
        expect(await valuesOf(data.y)).toEqual(indices);
        expect(await valuesOf(deviceLengths.y)).toEqual(indices.map(() => 1));
        expect(await valuesOf(data.x.subarray(width, width + 1))).toEqual([indices[1] * width]);
      });
    await checkEpoch();
    if (device.info.backend === 'cuda' || device.info.kind === 'cpu')
      await expect.poll(() => loader.stats().route, { timeout: 20_000 }).toBe('in-place');
    await checkEpoch();
  });

  test.for(['pinned', 'device'])(
    'cannot be kept in the %s cache, but strings go beside it',
    async (cache) => {
      const options = { device: await open(), batchSize: 2, cache };
      const lists = await listsOf(ROWS);
      expect(() => loaderOf(lists, options)).toThrow(/'tokens' is a list of varying length/);
      const texts = await tableOf({
        text: [STRING, ['a', 'b']],
        y: [{ dtype: 'u8', shape: [] }, Uint8Array.of(5, 6)],
      });
      const read = async ({ data, extra }) => [await valuesOf(data.y), extra.text];
      expect(await collect(loaderOf(texts, options), read)).toEqual([
        [
          [5, 6],
          ['a', 'b'],
        ],
      ]);
    },
  );

  test('of strings alone make batches with no data', async () => {
    const texts = range(500, String);
    const loader = loaderOf(await tableOf({ text: [STRING, texts] }), { device: await open(), batchSize: 7 });
    expect((await collect(loader, ({ extra }) => extra.text)).flat()).toEqual(texts);
  });
});
