import { tracingChannel } from 'node:diagnostics_channel';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { failureOf, gpuError, held, range, rig, staysPending } from '../conformance/support/rig.ts';
import { onEachDevice } from '../support/devices.ts';

const outcomesOf = (waits) =>
  Promise.all(
    waits.map((wait) =>
      Promise.resolve(wait).then(
        () => 'resolved',
        (error) => error.code,
      ),
    ),
  );

onEachDevice('a cycle of waits', ({ open }) => {
  const POOL_WAITS = Object.entries({
    run: (pool) => pool.run(() => {}),
    map: (pool) => pool.map([1], () => {}).next(),
    onIdle: (pool) => pool.onIdle(),
    close: (pool) => pool.close(),
  });
  const JOBS = Object.entries({
    awaits: (stream, x) => stream.read(x),
    leaves: (stream, x) => void stream.read(x),
    'later awaits': (stream, x) => nextTurn().then(() => stream.read(x)),
  });

  for (const [verb, work] of JOBS) {
    test.for(POOL_WAITS)(
      `from a callback through %s, to a job that ${verb} work behind it`,
      async ([, wait]) => {
        const { device, stream, upload } = await rig(open);
        const [pool, x] = [device.createPool({ streams: 1 }), await upload([0])];
        const callback = stream.addCallback(() => wait(pool));
        stream.fill(x, 1);
        const job = pool.run((own) => work(own, x)).catch(() => {});
        expect(await failureOf(callback)).toEqual(gpuError('DEADLOCK'));
        await job;
        expect(pool.running + pool.queued).toBe(0);
      },
    );
  }

  test.for(['flush', 'synchronize'])(
    "of callbacks that %s each other's streams fails only one wait",
    async (wait) => {
      const device = await open();
      const streams = range(3, () => device.createStream());
      const codes = [];
      const callbacks = streams.map((stream, i) =>
        stream.addCallback(() => streams[(i + 1) % 3][wait]().catch(({ code }) => codes.push(code))),
      );
      await Promise.all(callbacks);
      expect(codes).toEqual(['DEADLOCK']);
    },
  );

  test('of jobs that each wait for the other pool fails only one', async () => {
    const device = await open();
    const pools = range(2, () => device.createPool({ streams: 1 }));
    const jobs = pools.map((pool, i) => pool.run(() => nextTurn().then(() => pools[1 - i].run(() => {}))));
    expect(await outcomesOf(jobs)).toEqual(['resolved', 'DEADLOCK']);
  });

  test('through a job that closes the device under its callback is found', async () => {
    const { device, stream } = await rig(open);
    const pool = device.createPool({ streams: 1 });
    const callback = stream.addCallback(() => pool.run(() => nextTurn().then(() => device.close())));
    expect(await failureOf(callback)).toEqual(gpuError('DEADLOCK'));
  });

  test('is not seen where another job will free a stream', async () => {
    const { device, stream, upload } = await rig(open);
    const [pool, x] = [device.createPool({ streams: 2 }), await upload([0])];
    const callback = stream.addCallback(() => pool.run(() => {}));
    stream.fill(x, 1);
    const behind = pool.run((own) => own.read(x));
    let gate: ReturnType<typeof held>;
    pool.run((own) => {
      gate = held(own);
    });
    expect(await staysPending(callback)).toBe(true);
    gate.release();
    await callback;
    expect([...(await behind)]).toEqual([1]);
  });

  test('is not seen where only a later command of the other stream needs the callback', async () => {
    const { stream, other } = await rig(open);
    const gate = held(other);
    const early = other.record();
    const callback = stream.addCallback(() => early);
    const late = other.waitFor(callback);
    expect(await staysPending(callback)).toBe(true);
    gate.release();
    expect(await outcomesOf([callback, late])).toEqual(['resolved', 'resolved']);
  });
});

onEachDevice('flush', ({ open }) => {
  test('rejects for commands that a forced close cancels', async () => {
    const { device, stream, upload } = await rig(open);
    const x = await upload([0]);
    held(stream);
    stream.fill(x, 1);
    const flushing = failureOf(stream.flush());
    const reason = new Error('deadline');
    await failureOf(device.close({ signal: AbortSignal.abort(reason) }));
    expect(await flushing).toBe(reason);
  });

  test('rejects for commands that are skipped, and then works', async () => {
    const { stream } = await rig(open);
    const gate = held(stream);
    stream.record();
    const flushing = stream.flush();
    const reason = new Error('failed');
    gate.fail(reason);
    expect(await failureOf(flushing)).toBe(reason);
    stream.record();
    await stream.flush();
  });
});

onEachDevice("a command's result", ({ open }) => {
  const REQUESTS = Object.entries({
    read: (stream, x, options) => stream.read(x, options),
    mapBuffer: (stream, x, options) => stream.mapBuffer(x, 'read', options),
  });
  /** Follows the promise itself, as Node's own code does, and not its `then`. */
  const underneath = (promise) => new Promise((...settle) => Promise.prototype.then.call(promise, ...settle));

  test.for(REQUESTS)("from %s settles for Node's tracePromise", async ([, request]) => {
    const { device, stream } = await rig(open);
    const x = await device.allocShared('u32', 2);
    const channel = tracingChannel('gpu-streams-test');
    const subscriber = { start() {}, asyncEnd() {} };
    channel.subscribe(subscriber);
    stream.fill(x, 7);
    const values = await underneath(channel.tracePromise(() => request(stream, x)));
    channel.unsubscribe(subscriber);
    expect([...values]).toEqual([7, 7]);
  });

  test.for(REQUESTS)('from %s has the same value, failure or abort underneath', async ([, request]) => {
    const { device, stream } = await rig(open);
    const buffer = () => device.allocShared('u32', 2);
    const result = request(stream, await buffer());
    expect(await underneath(result)).toBe(await result);

    const gate = held(stream);
    const controller = new AbortController();
    const [failing, aborting] = [
      request(stream, await buffer()),
      request(stream, await buffer(), controller),
    ];
    controller.abort('given up');
    expect(await failureOf(underneath(aborting))).toBe('given up');
    gate.fail('failed');
    expect(await failureOf(underneath(failing))).toBe('failed');
    expect(await failureOf(stream.synchronize())).toBe('failed');
  });
});
