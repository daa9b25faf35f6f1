import { Readable } from 'node:stream';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test, vi } from 'vitest';
import { failureOf, gpuError, range } from '../conformance/support/rig.ts';
import { onEachDevice } from '../support/devices.ts';
import { checkedEpoch, collect, FIELDS, loaderOf, rowOf, valuesOf } from './support/loading.ts';

const indexed = (length, get = (index) => ({ x: rowOf(index) })) => ({ length, fields: FIELDS, get });

describe('get()', () => {
  test('runs `concurrency` at a time, and keeps the order', async () => {
    let running = 0;
    let most = 0;
    const source = indexed(20, async (index) => {
      most = Math.max(most, ++running);
      await sleep(index % 3 === 0 ? 12 : 4);
      running--;
      return { x: rowOf(index) };
    });
    expect((await checkedEpoch(loaderOf(source, { batchSize: 2, concurrency: 5 }))).flat()).toEqual(
      range(20),
    );
    expect(most).toBe(5);
  });

  test('is told the epoch, and its signal aborts when the loop is left, stalled or not', async () => {
    const contexts = [];
    const source = indexed(9, (index, context) => {
      contexts.push(context);
      return index === 0 ? { x: rowOf(0) } : new Promise(() => {});
    });
    const loader = loaderOf(source, { batchSize: 1 });
    for (const epoch of [0, 1]) {
      for await (const _ of loader) {
        expect(contexts.at(-1)).toMatchObject({ epoch, signal: { aborted: false } });
        break;
      }
    }
    expect(contexts.every(({ signal }) => signal.aborted)).toBe(true);
  });

  test('may refill one array if it is synchronous, and cannot starve the event loop', async () => {
    const x = new Uint32Array(3);
    const source = indexed(20_000, (index) => {
      x.set(rowOf(index));
      return { x };
    });
    const turn = vi.fn();
    setImmediate().then(turn);
    expect(await checkedEpoch(loaderOf(source, { batchSize: 5000 }))).toHaveLength(4);
    expect(turn).toHaveBeenCalled();
  });

  test('gives scalars and nested arrays, and undeclared fields go to extra', async () => {
    const fields = {
      id: { dtype: 'i64', shape: [] },
      box: { dtype: 'f32', shape: [1, 2] },
      on: { dtype: 'u8', shape: [] },
    };
    const get = (index) => ({ id: -index, box: [[index, 0.5]], on: index > 0, name: `n${index}` });
    const [batch] = await collect(loaderOf({ length: 2, fields, get }, { batchSize: 2 }));
    expect(batch.data).toEqual({
      id: BigInt64Array.of(0n, -1n),
      box: Float32Array.of(0, 0.5, 1, 0.5),
      on: Uint8Array.of(0, 1),
    });
    expect(batch.extra).toEqual({ name: ['n0', 'n1'] });
  });

  test.for([
    [undefined, /sample 0 to be an object/],
    [{}, /x of sample 0 to be a Uint32Array/],
    [{ x: new Float32Array(3) }, /x of sample 0 to be a Uint32Array/],
    [{ x: new Uint32Array(4) }, /3 values/],
    [{ x: [1, 2, -3] }, /a value of u32, but got -3/],
    [{ x: [1, 2, 0.5] }, /a value of u32, but got 0.5/],
    [{ x: [1, 2, '3'] }, /a value of u32, but got '3'/],
  ])('refuses the sample %o', ([sample, message]) =>
    expect(
      collect(
        loaderOf(
          indexed(1, () => sample),
          { batchSize: 1 },
        ),
      ),
    ).rejects.toThrow(message),
  );
});

describe('onError', () => {
  const failure = new Error('unreadable');
  const source = indexed(8, (index) =>
    [3, 4, 5].includes(index) ? Promise.reject(failure) : { x: rowOf(index) },
  );

  test("'throw' gives the earlier batches, and then the source's own error", async () => {
    const loop = loaderOf(source, { batchSize: 2 })[Symbol.asyncIterator]();
    expect((await loop.next()).value.indices).toEqual([0, 1]);
    expect(await failureOf(loop.next())).toBe(failure);
    expect((await loop.next()).done).toBe(true);
  });

  test("'skip' shortens batches, and keeps an empty one only for the sake of other ranks", async () => {
    const loader = loaderOf(source, { batchSize: 2, onError: 'skip' });
    expect(await checkedEpoch(loader)).toEqual([[0, 1], [2], [6, 7]]);
    expect(loader.stats()).toMatchObject({ batches: 3, samples: 5, skipped: 3 });
    const sharded = { batchSize: 1, onError: 'skip', shard: { rank: 1, world: 2 } };
    expect(await checkedEpoch(loaderOf(source, sharded))).toEqual([[1], [], [], [7]]);
    expect(await checkedEpoch(loaderOf(source, { ...sharded, lastBatch: 'pad' }))).toEqual([
      [1],
      [-1],
      [-1],
      [7],
    ]);
  });
});

describe('batchSampler', () => {
  const batchSampler = (epoch) => [[epoch], Uint8Array.of(4, 2, 4), [1, 3]];

  test('decides the batches of each epoch, and resumes', async () => {
    const loader = loaderOf(indexed(5), { batchSampler });
    expect([loader.length, await checkedEpoch(loader)]).toEqual([undefined, [[0], [4, 2, 4], [1, 3]]]);
    expect((await checkedEpoch(loader))[0]).toEqual([1]);
    loader.restore({ ...loader.state(), batch: 2 });
    expect(await checkedEpoch(loader)).toEqual([[1, 3]]);
  });

  test('deals whole batches to the ranks', async () => {
    const shardOf = (rank, uneven) =>
      checkedEpoch(loaderOf(indexed(5), { batchSampler, shard: { rank, world: 2, uneven } }));
    expect(await shardOf(0, 'pad')).toEqual([[0], [1, 3]]);
    expect(await shardOf(1, 'pad')).toEqual([[4, 2, 4], []]);
    expect(await shardOf(0, 'drop')).toEqual([[0]]);
  });

  test('may not name a sample that is not there', () =>
    expect(collect(loaderOf(indexed(4), { batchSampler }))).rejects.toThrow(/from 0 to 3, but got 4/));
});

describe('iterables', () => {
  const options = { fields: FIELDS, batchSize: 2 };

  test('may refill one array, also when sharded', async () => {
    function* refilling() {
      const x = new Uint32Array(3);
      for (let index = 0; index < 7; index++) {
        x.set(rowOf(index));
        yield { x };
      }
    }
    const loader = loaderOf(refilling(), { ...options, shard: { rank: 0, world: 2, uneven: 'drop' } });
    expect(await checkedEpoch(loader)).toEqual([[0, 2], [4]]);
    expect(await failureOf(checkedEpoch(loader))).toEqual(gpuError('CLOSED'));
  });

  test("include Node's streams, whose errors are never skipped", async () => {
    const stream = Readable.from(range(3, (index) => ({ x: rowOf(index) })));
    expect(await checkedEpoch(loaderOf(stream, options))).toEqual([[0, 1], [2]]);
    const broken = new Readable({ objectMode: true, read: () => broken.destroy(new Error('reset')) });
    await expect(collect(loaderOf(broken, { ...options, onError: 'skip' }))).rejects.toThrow('reset');
  });

  test('are closed once on leaving, even while stalled', async () => {
    let pulls = 0;
    const stall = () => new Promise(() => {});
    const iterator = {
      next: () => (pulls++ < 2 ? { value: { x: rowOf(0) } } : stall()),
      return: vi.fn(stall),
    };
    const loader = loaderOf({ [Symbol.asyncIterator]: () => iterator }, options);
    const loop = loader[Symbol.asyncIterator]();
    await loop.next();
    const waiting = loop.next();
    await loop.return();
    await loader.close();
    expect((await waiting).done).toBe(true);
    expect(iterator.return).toHaveBeenCalledOnce();
  });
});

onEachDevice('collate', ({ open }) => {
  const fields = { tokens: { dtype: 'u16', shape: [] }, packed: { dtype: 'u16', shape: [] } };
  const source = {
    length: 3,
    fields,
    get: (index) => ({ tokens: new Uint16Array(index + 1).fill(index + 1), id: index }),
  };

  function collate(samples) {
    const width = Math.max(...samples.map(({ tokens }) => tokens.length));
    const data = new Uint16Array(samples.length * width);
    for (const [row, { tokens }] of samples.entries()) data.set(tokens, row * width);
    return { tokens: { data, shape: [samples.length, width] }, packed: data.filter(Boolean) };
  }

  test('gives batches of varying shape, and padding extends their rows', async () => {
    const explicit = async (samples) => {
      const { tokens, packed } = await collate(samples);
      return { tokens: { ...tokens, perSample: true }, packed: { data: packed, perSample: false } };
    };
    const loader = loaderOf(source, {
      device: await open(),
      batchSize: 2,
      lastBatch: 'pad',
      collate: explicit,
    });
    expect(
      await collect(loader, async ({ shapes, data, extra }) => [shapes, await valuesOf(data.tokens), extra]),
    ).toEqual([
      [{ tokens: [2, 2], packed: [3] }, [1, 0, 2, 2], { id: [0, 1] }],
      [{ tokens: [2, 3], packed: [3] }, [3, 3, 3, 0, 0, 0], { id: [2] }],
    ]);
  });

  test('must give each declared field, in a shape that fits', async () => {
    const device = await open();
    const collating = (changes) =>
      collect(
        loaderOf(source, {
          device,
          batchSize: 2,
          collate: (samples) => ({ ...collate(samples), ...changes }),
        }),
      );
    await expect(collating({ packed: undefined })).rejects.toThrow(/packed from collate to be a Uint16Array/);
    await expect(collating({ packed: { data: new Uint16Array(2), shape: [3] } })).rejects.toThrow(
      /does not fit/,
    );
    await expect(collating({ mask: new Uint8Array(2) })).rejects.toThrow(/Unexpected 'mask'/);
  });
});
