import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { failureOf, held, range } from '../conformance/support/rig.ts';
import { onEachDevice } from '../support/devices.ts';
import { checkedEpoch, collect, FIELDS, loaderOf, numbered, rowOf, valuesOf } from './support/loading.ts';

onEachDevice("a transform's commands", ({ open }) => {
  const failure = new Error('no');
  const fail = () => {
    throw failure;
  };
  const WAYS = {
    'fails later': (stream) => void stream.addCallback(fail),
    'fails later, with a listener': (stream) => void stream.addCallback(fail).catch(() => {}),
    'has failed before the transform returns': (stream) => stream.addCallback(fail) && sleep(20),
  };

  test.for(Object.keys(WAYS))('end the loop at the batch of one that %s', async (way) => {
    const device = await open();
    const loader = loaderOf(await numbered(20), {
      device,
      batchSize: 1,
      async transform(batch, stream) {
        const x = batch.alloc('u32', [1, 3]);
        const waiting = batch.epoch === 0 && batch.index === 8 ? WAYS[way](stream) : undefined;
        stream.copy(x, batch.data.x);
        await waiting;
        return { x };
      },
    });
    const rows = [];
    const slowly = async ({ data }) => rows.push(await sleep(2).then(() => valuesOf(data.x)));
    expect(await failureOf(collect(loader, slowly))).toBe(failure);
    expect(rows).toEqual(range(8, (index) => rowOf(index)));
    expect(await checkedEpoch(loader)).toHaveLength(20);
  });

  test('do not hold up the next transforms, or leaving the loop', async () => {
    let gate = null;
    const transformed = [];
    const transform = (batch, stream) => {
      gate ??= held(stream);
      transformed.push(batch.index);
    };
    const loop = loaderOf(await numbered(9), { device: await open(), batchSize: 1, prefetch: 2, transform })[
      Symbol.asyncIterator
    ]();
    const first = loop.next();
    await expect.poll(() => transformed).toEqual([0, 1, 2]);
    await loop.return();
    expect((await first).done).toBe(true);
    gate.release();
  });
});

test('transforms run in order across a batch that was skipped whole', async () => {
  const get = (index) =>
    index === 1 ? Promise.reject(new Error('no')) : sleep(index === 0 ? 20 : 0, { x: rowOf(index) });
  const order = [];
  const transform = (batch) => void order.push(batch.index);
  await collect(loaderOf({ length: 3, fields: FIELDS, get }, { batchSize: 1, onError: 'skip', transform }));
  expect(order).toEqual([0, 2]);
});
