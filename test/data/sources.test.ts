import { Readable } from 'node:stream';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test, vi } from 'vitest';
import { failureOf, gpuError, range } from '../conformance/support/rig.ts';
import {
  checkedEpoch,
  collect,
  FIELDS,
  loaderOf,
  numbered,
  recordWarnings,
  rowOf,
  SOURCES,
} from './support/loading.ts';

const options = { fields: FIELDS, batchSize: 2 };
const samples = (length) => range(length, (index) => ({ x: rowOf(index) }));
const indexed = (length, get) => ({ length, fields: FIELDS, get });

describe('a source that can be read only once', () => {
  const wrapped = (stream) => ({
    async *[Symbol.asyncIterator]() {
      yield* stream;
    },
  });

  test.for([
    ['a Node stream', () => Readable.from(samples(3))],
    ['a web stream', () => ReadableStream.from(samples(3))],
    ['a wrapper of a Node stream', () => wrapped(Readable.from(samples(3)))],
    ['a wrapper of a web stream', () => wrapped(ReadableStream.from(samples(3)))],
  ])('refuses a second epoch: %s', async ([, create]) => {
    const loader = loaderOf(create(), options);
    expect(await checkedEpoch(loader)).toEqual([[0, 1], [2]]);
    const error = await failureOf(checkedEpoch(loader));
    expect([error, error.message]).toEqual([gpuError('CLOSED'), expect.stringMatching(/starts afresh/)]);
  });

  test('is not what a source that was always empty is taken for', async () => {
    const loader = loaderOf([], options);
    expect([await checkedEpoch(loader), await checkedEpoch(loader)]).toEqual([[], []]);
  });

  const ENDINGS = {
    break: (_, loop) => loop.return(),
    close: (loader) => loader.close(),
    abort: (_, __, controller) => controller.abort(),
  };

  test.for(Object.keys(ENDINGS))('is closed by %s, although it has stalled', async (ending) => {
    const node = new Readable({ objectMode: true, read() {} });
    const cancel = vi.fn();
    const web = new ReadableStream({
      start: (controller) => samples(2).map((sample) => controller.enqueue(sample)),
      cancel,
    });
    for (const sample of samples(2)) node.push(sample);
    for (const source of [node, web]) {
      const controller = new AbortController();
      const loader = loaderOf(source, { ...options, signal: controller.signal });
      const loop = loader[Symbol.asyncIterator]();
      await loop.next();
      await ENDINGS[ending](loader, loop, controller);
    }
    await setImmediate();
    expect([node.destroyed, cancel.mock.calls.length, web.locked]).toEqual([true, 1, false]);
  });
});

describe('a failed sample', () => {
  const failing = indexed(6, (index) =>
    index % 4 === 1 ? Promise.reject(new Error(`no ${index}`)) : { x: rowOf(index), index },
  );

  test('has its index in its error', async () => {
    const shuffled = loaderOf(failing, { batchSize: 6, shuffle: true, seed: 1 });
    const error = await failureOf(collect(shuffled));
    expect(error.message).toBe(`no ${error.sampleIndex}`);
    const shared = indexed(9, (index) => (index < 2 ? { x: rowOf(index) } : Promise.reject(error)));
    expect(await failureOf(collect(loaderOf(shared, { batchSize: 1 }), () => sleep(5)))).toMatchObject({
      sampleIndex: 2,
    });
    expect(await failureOf(collect(loaderOf([...samples(3), {}], options)))).toMatchObject({
      sampleIndex: 3,
    });
  });

  test('is skipped by a function, with its row and its extra values', async () => {
    const onError = vi.fn(() => sleep(1));
    const loader = loaderOf(failing, { batchSize: 6, lastBatch: 'pad', onError });
    const batches = await collect(loader);
    expect(await checkedEpoch(batches)).toEqual([[0, 2, 3, 4, -1, -1]]);
    expect([batches[0].extra, loader.stats().skipped]).toEqual([{ index: [0, 2, 3, 4] }, 2]);
    expect(onError.mock.calls).toEqual(
      [
        [new Error('no 1'), 1],
        [new Error('no 5'), 5],
      ].map(([error, index]) => [Object.assign(error, { sampleIndex: index }), index]),
    );
  });

  test("ends the loop, at its batch's turn, if that function throws or rejects", async () => {
    const stop = new Error('stop');
    const onError = async (_, index) => {
      if (index === 5) throw stop;
    };
    const loop = loaderOf(failing, { batchSize: 3, onError })[Symbol.asyncIterator]();
    const { value: batch } = await loop.next();
    expect([batch.indices, batch.data.x.buffer.byteLength]).toEqual([[0, 2], 24]);
    expect(await failureOf(loop.next())).toBe(stop);
  });

  test('leaves no part of itself in the padding', async () => {
    const source = indexed(2, (index) => ({ x: index === 0 ? rowOf(0) : [9, 9, -1] }));
    expect(await checkedEpoch(loaderOf(source, { batchSize: 2, lastBatch: 'pad', onError() {} }))).toEqual([
      [0, -1],
    ]);
  });
});

describe("onError: 'skip'", () => {
  const misspelt = (index) => ({ ex: rowOf(index) });

  test.for([
    ['get()', indexed(5, misspelt), {}],
    ['a shard of get()', indexed(5, misspelt), { shard: { rank: 1, world: 2 } }],
    ['an iterable', range(5, misspelt), { fields: FIELDS }],
  ])('does not hide a misspelt field of %s', async ([, source, needed]) => {
    const warnings = recordWarnings();
    const error = await failureOf(collect(loaderOf(source, { batchSize: 2, onError: 'skip', ...needed })));
    expect([error, error.message]).toEqual([
      gpuError('BAD_DATA'),
      expect.stringMatching(/every sample.*x of sample.*'ex'/),
    ]);
    expect(warnings).toEqual([expect.stringMatching(/does not fit.*'ex'/)]);
  });

  test('does not hide a get() that always fails, but only warns where it has seen a part', async () => {
    const warnings = recordWarnings();
    const broken = indexed(4, () => Promise.reject(new Error('no such folder')));
    await expect(collect(loaderOf(broken, { batchSize: 2, onError: 'skip' }))).rejects.toThrow(
      /every sample.*no such folder/,
    );
    expect(
      await checkedEpoch(loaderOf(broken, { batchSize: 2, onError: 'skip', shard: { rank: 0, world: 2 } })),
    ).toEqual([[]]);
    expect(warnings).toEqual([expect.stringMatching(/every sample/)]);
  });
});

describe('padding after collate', () => {
  const shapeOnly = { dtype: 'u8', shape: [] };
  async function lastShapes(lengths, collate) {
    const source = lengths.map((length) => ({ tokens: new Uint8Array(length).fill(1) }));
    const fields = Object.fromEntries(Object.keys(collate(source)).map((name) => [name, shapeOnly]));
    const loader = loaderOf(source, { fields, batchSize: 3, lastBatch: 'pad', collate });
    return (await collect(loader)).at(-1).shapes;
  }
  const packedOf = (batch) => Uint8Array.from(batch.flatMap(({ tokens }) => [...tokens]));

  test('is not guessed: a field that does not say is refused at the first batch, after one call', async () => {
    const collate = vi.fn((batch) => ({ packed: packedOf(batch) }));
    const source = range(3, () => ({ tokens: [1] }));
    const options = { fields: { packed: shapeOnly }, batchSize: 2, prefetch: 0, lastBatch: 'pad', collate };
    await expect(collect(loaderOf(source, options))).rejects.toThrow(/perSample of packed/);
    expect(collate).toHaveBeenCalledTimes(1);
  });

  test('goes where perSample says', async () => {
    const explicit = (batch) => ({
      labels: { data: new Uint8Array(batch.length), perSample: true },
      packed: { data: packedOf(batch), perSample: false },
    });
    expect(await lastShapes([1, 1], explicit)).toEqual({ labels: [3], packed: [2] });
    await expect(
      lastShapes([2], (batch) => ({ packed: { data: packedOf(batch), perSample: true } })),
    ).rejects.toThrow(/no row for each of 1/);
  });
});

describe('the bottleneck', () => {
  function block(milliseconds) {
    for (const end = performance.now() + milliseconds; performance.now() < end; );
  }

  test.for(['the consumer', 'a transform'])(
    'is the consumer when %s blocks the event loop',
    async (where) => {
      const slowly = indexed(10, (index) => sleep(1).then(() => sleep(1, { x: rowOf(index) })));
      for (const source of [await numbered(20), slowly]) {
        const transform = where === 'a transform' ? () => block(20) : undefined;
        const loader = loaderOf(source, { batchSize: 1, prefetch: 1, transform });
        await collect(loader, () => transform ?? block(20));
        expect(loader.stats().bottleneck).toBe('consumer');
      }
    },
  );

  test('is reading when it is get() or the iterable that blocks it', async () => {
    const get = (index) => block(20) ?? { x: rowOf(index) };
    const iterable = range(10).values();
    const sources = [
      [indexed(10, get), {}],
      [
        (function* () {
          for (const index of iterable) yield get(index);
        })(),
        { fields: FIELDS },
      ],
    ];
    for (const [source, needed] of sources) {
      const loader = loaderOf(source, { batchSize: 1, ...needed });
      await collect(loader, () => setImmediate());
      expect(loader.stats().bottleneck).toBe('reading');
    }
  });
});

describe('the event loop turns', () => {
  /** Runs `step` until a timer has fired, which it never would if it were starved. */
  async function untilTimer(step) {
    let hasFired = false;
    setTimeout(() => {
      hasFired = true;
    }, 5);
    let steps = 0;
    for (; !hasFired && steps < 2e6; steps++) await step();
    expect(hasFired).toBe(true);
  }

  test.for(Object.keys(SOURCES))('in a loop over empty epochs of %s', async (kind) => {
    const [source, needed] = await SOURCES[kind](0);
    const loader = loaderOf(source, { ...needed, batchSize: 1 });
    await untilTimer(() => collect(loader));
  });

  test('in a loop over an iterator that has ended, or over single samples', async () => {
    const dataset = await numbered(1);
    const loader = loaderOf(dataset, { batchSize: 1 });
    const loop = loader[Symbol.asyncIterator]();
    await collect(loop);
    await untilTimer(() => loop.next());
    await untilTimer(() => loop.return());
    await untilTimer(() => loader[Symbol.asyncIterator]().return());
    await untilTimer(() => dataset.get(0));
  });

  test.for([
    ['skipped samples', { x: 'text' }, { onError() {} }],
    ['the filling of a shuffle buffer', { x: rowOf(0) }, { shuffleBuffer: 2 ** 25 }],
  ])('during endless %s, so that a signal can end them', async ([, sample, given]) => {
    function* endless() {
      for (;;) yield sample;
    }
    const signal = AbortSignal.timeout(20);
    expect(await failureOf(collect(loaderOf(endless(), { ...options, ...given, signal })))).toBe(
      signal.reason,
    );
  });
});
