import { statfsSync, truncateSync } from 'node:fs';
import { concat } from 'gpu-streams/data';
import { describe, expect, test } from 'vitest';
import { bytesOf, failureOf, gpuError, held, range } from '../conformance/support/rig.ts';
import { runScript } from '../support/child.ts';
import { onEachDevice } from '../support/devices.ts';
import { evict, npy, scratch } from './support/files.ts';
import { collect, datasetOf, loaderOf, numbered } from './support/loading.ts';

const [ROWS, WIDTH] = [2500, 2048];
const VALUES = new Uint32Array(ROWS * WIDTH).map((_, i) => Math.imul(i + 1, 2654435761));
const TMPFS = 0x01021994;
const LABELS = Uint8Array.from(range(ROWS));

onEachDevice('loading in place', ({ info, open }) => {
  const readsFiles = info.backend === 'cuda';
  const applies = readsFiles || info.kind === 'cpu';
  const inPlace = test.skipIf(!applies);

  /** The rows where this device reads in place: in three files on CUDA, and in memory on a CPU. */
  function rows() {
    if (!readsFiles) return { data: VALUES, shape: [ROWS, WIDTH] };
    const { write } = scratch();
    const header = (count) => npy('<u4', [count, WIDTH]).toString('latin1').trimEnd().slice(10).padEnd(118);
    return [
      [0, 1000],
      [1000, 1000],
      [1000, ROWS],
    ].map(([from, to], i) =>
      write(
        `${i}.npy`,
        Buffer.concat([
          Buffer.from(`\x93NUMPY\x01\0\x76\0${header(to - from)}`, 'latin1'),
          bytesOf(VALUES.subarray(from * WIDTH, to * WIDTH)),
        ]),
      ),
    );
  }

  /** Takes first batches until the loader has changed its route, and then goes back to its first epoch. */
  async function warm(loader) {
    const state = loader.state();
    for await (const _ of loader) break;
    await expect.poll(() => loader.stats().route, { timeout: 30_000 }).toBe('in-place');
    loader.restore(state);
    return loader;
  }

  async function expectSameEpoch(onDevice, onHost) {
    const expected = onHost[Symbol.asyncIterator]();
    for await (const { data, indices } of onDevice) {
      const { value } = await expected.next();
      expect(indices).toEqual(value.indices);
      for (const [name, buffer] of Object.entries(data))
        expect(
          bytesOf(await buffer.device.defaultStream.read(buffer)).equals(bytesOf(value.data[name])),
          name,
        ).toBe(true);
    }
    expect((await expected.next()).done).toBe(true);
  }

  inPlace('is the default, begins after the first batch, and changes no batch as it does', async () => {
    const device = await open();
    const dataset = await datasetOf({
      x: rows(),
      label: { data: LABELS },
      converted: { data: LABELS, as: 'i32' },
    });
    const options = { batchSize: 64, shuffle: true, seed: 1, lastBatch: 'pad' };
    const [onDevice, onHost] = [loaderOf(dataset, { ...options, device }), loaderOf(dataset, options)];
    expect(onDevice.stats().route).toBe('staged');
    for (const end = Date.now() + 30_000; onDevice.stats().route === 'staged' && Date.now() < end; )
      await expectSameEpoch(onDevice, onHost);
    expect(onDevice.stats().route).toBe('in-place');
    await expectSameEpoch(onDevice, onHost);
    await onDevice.close();
    await device.synchronize();
    expect(device.stats().liveBytes).toBe(0);
  });

  inPlace('serves views, shards, weights and samplers, and loaders that share its rows', async () => {
    const device = await open();
    const dataset = await datasetOf({ x: rows() });
    const [training] = dataset.split([0.9, 0.1]);
    const cases = [
      [training, { batchSize: 100, shuffle: true, shard: { rank: 1, world: 7 } }],
      [concat([training, dataset]), { batchSize: 32, weights: range(4750), shard: { rank: 0, world: 9 } }],
      [dataset, { batchSampler: () => [[2499, 0, 1000], [999]] }],
    ];
    const loaders = await Promise.all(
      cases.map(([view, options]) => warm(loaderOf(view, { ...options, seed: 1, device }))),
    );
    for (const [i, [view, options]] of cases.entries()) {
      await expectSameEpoch(loaders[i], loaderOf(view, { ...options, seed: 1 }));
      await loaders[i].close();
    }
    const options = { batchSize: 500, seed: 1 };
    await expectSameEpoch(await warm(loaderOf(dataset, { ...options, device })), loaderOf(dataset, options));
  });

  inPlace('keeps groups small for a consumer that retains many batches', async () => {
    const device = await open();
    const loader = await warm(loaderOf(await datasetOf({ x: rows() }), { device, batchSize: 1 }));
    async function bytesKeptByOne(others) {
      const kept = (
        await collect(
          loader,
          (batch) => batch.index % 100 === 0 && batch.index <= 100 * others && batch.retain(),
        )
      ).filter(Boolean);
      const { liveBytes } = device.stats();
      kept[0].release();
      const freed = liveBytes - device.stats().liveBytes;
      for (const batch of kept) batch.release();
      return freed;
    }
    await bytesKeptByOne(10);
    expect(await bytesKeptByOne(0)).toBe(13 * 4 * WIDTH);
  });

  inPlace('ends with its data set, and leaves queued work its rows', async () => {
    const device = await open();
    const dataset = await datasetOf({ x: rows() });
    const loader = await warm(loaderOf(dataset, { device, batchSize: 10, prefetch: 1 }));
    const loop = loader[Symbol.asyncIterator]();
    using stream = device.createStream();
    const gate = held(stream);
    const read = stream.read((await loop.next()).value.data.x);
    await dataset.close();
    gate.release();
    expect(await failureOf(collect(loop))).toEqual(gpuError('CLOSED'));
    await loader.close();
    expect(bytesOf(await read).equals(bytesOf(VALUES.subarray(0, 10 * WIDTH)))).toBe(true);
  });

  inPlace('may be closed at any point of its preparation', async () => {
    const device = await open();
    const dataset = await datasetOf({ x: rows() });
    for (const milliseconds of [0, 1, 3, 10, 30]) {
      await using loader = loaderOf(dataset, { device, batchSize: 10 });
      for await (const _ of loader) break;
      await new Promise((resolve) => setTimeout(resolve, milliseconds));
    }
    await warm(loaderOf(dataset, { device, batchSize: 10 })).then((loader) => loader.close());
    await expect.poll(() => device.stats().liveBytes).toBe(0);
  });

  inPlace.for(['abandon', 'exit', 'close the device', 'terminate workers'])(
    'lets a process %s',
    async (way) => {
      const script = new URL('./support/interrupted.js', import.meta.url);
      const result = await runScript(script, {
        args: [way],
        device: info.id,
        env: { AWAITED_ROUTE: 'in-place' },
      });
      expect(result).toEqual({
        status: 0,
        signal: null,
        stdout: way === 'close the device' ? 'CLOSED\n' : '',
        stderr: '',
      });
    },
  );

  test.skipIf(!readsFiles)('ends the epoch with an error when a file shrinks', async () => {
    const paths = rows();
    const loader = await warm(
      loaderOf(await datasetOf({ x: paths }), { device: await open(), batchSize: 10 }),
    );
    truncateSync(paths[2], 1_000_000);
    const error = await failureOf(collect(loader));
    expect([error, error.message]).toEqual([gpuError('BAD_DATA'), expect.stringMatching(/2\.npy.*shrunk/)]);
  });

  describe.skipIf(!readsFiles)('of a file', () => {
    async function routesOf(path, ...args) {
      const script = new URL('./support/routes.js', import.meta.url);
      const { stdout, stderr } = await runScript(script, {
        args: [path, ...args],
        device: info.id,
        env: { NODE_DEBUG: 'gpu-streams' },
      });
      return { routes: stdout.trim().split('\n'), stderr };
    }

    test('is left out when it would take over half of the available memory', async () => {
      const { routes, stderr } = await routesOf(
        scratch().write('x', bytesOf(VALUES)),
        1.5 * VALUES.byteLength,
      );
      expect(routes, stderr).toEqual(['staged', 'staged', 'staged']);
      expect(stderr).toMatch(/would take too much/);
    });

    test('waits until the epochs have read it from the disk', async ({ skip }) => {
      const path = scratch().write('x', bytesOf(VALUES));
      evict(path);
      const { routes, stderr } = await routesOf(path);
      skip(statfsSync(path).type === TMPFS, 'The temporary folder is not on a disk');
      expect([routes[0], routes[2]], stderr).toEqual(['staged', 'in-place']);
    });
  });

  test('is left out for small data, small views, converted fields and an explicit cache', async () => {
    const device = await open();
    const dataset = await datasetOf({ x: rows() });
    const staged = [
      loaderOf(await numbered(10), { device, batchSize: 10 }),
      loaderOf(dataset.select([1, 2]), { device, batchSize: 10 }),
      loaderOf(await datasetOf({ x: { data: VALUES, as: 'f32' } }), { device, batchSize: 10 }),
      loaderOf(dataset, { device, batchSize: 10, cache: 'none' }),
    ];
    if (!readsFiles) {
      const path = scratch().write('x', bytesOf(VALUES));
      staged.push(
        loaderOf(await datasetOf({ x: { path, dtype: 'u32', window: WIDTH } }), { device, batchSize: 10 }),
      );
    }
    for (const loader of staged) for await (const _ of loader) break;
    // One that does change its route has by then given the others the time to.
    if (applies) await warm(loaderOf(dataset, { device, batchSize: 10 }));
    expect(staged.map((loader) => loader.stats().route)).toEqual(staged.map(() => 'staged'));
  });
});
