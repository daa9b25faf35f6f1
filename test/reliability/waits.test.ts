import { getEventListeners } from 'node:events';
import { expect, onTestFinished, test, vi } from 'vitest';
import { gpuError } from '../conformance/support/rig.ts';
import { onEachDevice } from '../support/devices';
import { heapUsed } from '../support/heap.ts';
import { hold, testKernels } from '../support/kernels';
import { fixture, reportOf, statsReach } from './support';

onEachDevice('every wait ends', ({ info, open }) => {
  test('commands behind a failed callback reject and let go of their buffers', async () => {
    const device = await open();
    const { add } = await testKernels(device);
    using stream = device.createStream();
    const buffer = device.alloc('u32', 2);
    const gate = hold(stream);
    const behind = [
      stream.write(buffer, Uint32Array.of(1, 2)),
      stream.launch(add, { threads: 2 }, [buffer, 1, 2]),
      stream.read(buffer),
    ];
    buffer.close();
    const reason = new Error('failed on purpose');
    gate.fail(reason);

    for (const wait of [gate.event, ...behind]) await expect(wait).rejects.toBe(reason);
    expect(device.stats()).toMatchObject({ liveBytes: 0, pendingCommands: 0 });
    using fresh = device.alloc('u32', 1);
    stream.fill(fresh, 5);
    expect(await stream.read(fresh)).toEqual(Uint32Array.of(5));
  });

  test('50,000 waits from one loop each settle once, in order and never synchronously', async () => {
    expect(await reportOf(fixture('flood'), { device: info.id })).toEqual({
      settled: 50_000,
      outOfOrder: 0,
      synchronous: 0,
      followUps: 50,
      values: Array.from({ length: 8 }, (_, lane) => 49_992 + lane),
    });
  });

  test('a callback or job that waits for itself, however indirectly, gets DEADLOCK', async () => {
    const outcomes = await reportOf(fixture('self-waits'), { device: info.id });
    expect(Object.keys(outcomes)).toHaveLength(11);
    for (const [name, outcome] of Object.entries(outcomes)) expect(outcome, name).toBe('DEADLOCK');
  });

  test('elapsed time waits for unfinished events, and each misuse has its own code', async () => {
    const device = await open();
    const { busy } = await testKernels(device);
    using stream = device.createStream();
    const gate = hold(stream);
    const began = performance.now();
    const start = stream.record({ timing: true });
    busy(stream, 20);
    const elapsed = stream.record({ timing: true }).elapsedTimeSince(start);
    gate.release();
    expect(await elapsed).toBeGreaterThanOrEqual(0);
    expect(await elapsed).toBeLessThan(performance.now() - began + 1);

    const closed = stream.record({ timing: true });
    closed.close();
    const misuses = {
      NOT_RECORDED: device.createEvent(),
      NOT_TIMED: stream.record({ timing: false }),
      CLOSED: closed,
    };
    for (const [code, event] of Object.entries(misuses)) {
      await expect(async () => event.elapsedTimeSince(start)).rejects.toEqual(gpuError(code));
      await expect(async () => start.elapsedTimeSince(event)).rejects.toEqual(gpuError(code));
    }
    await stream.synchronize();
  });

  test('one stream stays in order through every helper while another is held', async () => {
    const device = await open();
    const { add, busy } = await testKernels(device);
    using held = device.createStream();
    const gate = hold(held);
    const behindGate = held.record();
    using stream = device.createStream();
    using buffer = device.alloc('u32', 4);
    using copied = await device.allocShared('u32', 4);
    for (let round = 0; round < 2000; round++) {
      const on = round % 2 ? stream : device.defaultStream;
      on.fill(buffer, 0);
      on.write(buffer.subarray(1, 3), Uint32Array.of(round, 7), { borrow: round % 3 === 0 });
      busy(on, 0.05);
      on.launch(add, { threads: 4 }, [buffer, 1, 4]);
      on.copy(copied, buffer);
      const [read, mapped] = await Promise.all([on.read(buffer), on.mapBuffer(copied, 'read')]);
      expect(`${read} ${mapped}`).toBe(`1,${round + 1},8,1 1,${round + 1},8,1`);
      on.unmapBuffer(copied);
    }
    expect(behindGate.query()).toBe(false);
    gate.release();
    await behindGate;
  });

  test('many full streams behind a long kernel do not make a launch wait for it', async () => {
    const device = await open();
    const { add, busy } = await testKernels(device);
    using counters = device.alloc('u32', 32);
    const streams = Array.from({ length: counters.length }, () => device.createStream());
    await device.defaultStream.fill(counters, 0);
    const long = busy(device.defaultStream, 2500);
    for (const [i, stream] of streams.entries()) {
      stream.waitFor(long);
      const counter = counters.subarray(i, i + 1);
      for (let launch = 0; launch < 450; launch++) stream.launch(add, { threads: 1 }, [counter, 1, 1]);
    }
    expect(long.query()).toBe(false);
    expect(await device.defaultStream.read(counters)).toEqual(new Uint32Array(counters.length).fill(450));
  });

  test('many waits at once under one signal cause no warning about listeners', async () => {
    const device = await open();
    const { signal } = new AbortController();
    const warned = vi.spyOn(process, 'emitWarning');
    onTestFinished(() => warned.mockRestore());
    using buffer = device.alloc('u32', 1);
    const stream = device.defaultStream;
    const waits = Array.from({ length: 32 }, () => [
      stream.read(buffer, { signal }),
      stream.synchronize({ signal }),
    ]);
    await Promise.all(waits.flat());
    expect(warned).not.toHaveBeenCalled();
  });

  test('100,000 waits under one signal leave no listener, event or heap behind', async () => {
    const device = await open();
    const { signal } = new AbortController();
    using buffer = device.alloc('u32', 1);
    const stream = device.defaultStream;
    async function heapAfter(bursts) {
      for (let burst = 0; burst < bursts; burst++) {
        const waits = Array.from({ length: 8 }, (_, i) => stream.fill(buffer, i).synchronize({ signal }));
        await Promise.all([...waits, stream.read(buffer, { signal }), stream.synchronize({ signal })]);
      }
      await statsReach(device, { liveEvents: 0, pendingCommands: 0 });
      return heapUsed();
    }
    const warm = await heapAfter(500);
    expect((await heapAfter(10_000)) - warm).toBeLessThan(2_000_000);
    expect(getEventListeners(signal, 'abort')).toEqual([]);
  });
});
