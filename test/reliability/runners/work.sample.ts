// A user's tests, which test-runners.test.ts runs in vm contexts, and with fake timers.
import { expect, test, vi } from 'vitest';

const EVERYTHING = [
  ...['setTimeout', 'clearTimeout', 'setImmediate', 'clearImmediate', 'setInterval', 'clearInterval'],
  ...['Date', 'performance', 'hrtime', 'queueMicrotask'],
];

test.for(['fake', 'real'])('every kind of wait ends under %s timers', async (timers) => {
  if (timers === 'fake') vi.useFakeTimers({ toFake: EVERYTHING });
  try {
    const { GpuError, openDevice } = await import('gpu-streams');
    await using device = await openDevice(undefined, { memoryLimit: 8 << 20 });
    const source = '__kernel void add(__global uint* x, uint a) { x[get_global_id(0)] += a; }';
    const programs = await Promise.all(Array.from({ length: 6 }, () => device.compile(source)));
    const add = programs[5].kernel('add', ['u32*', 'u32']);
    const stream = device.createStream();
    const length = 1 << 18;
    const [x, shared] = [device.alloc('u32', length), await device.allocShared('u32', length)];

    stream.write(x, new Uint32Array(length).fill(1), { borrow: true });
    for (let i = 0; i < 1200; i++) {
      stream.launch(add, { grid: 1, block: 1 }, [x, 1]);
      await stream.ready;
    }
    await stream.addCallback(() => stream.pending);
    stream.copy(shared, x);
    const [read, mapped] = [await stream.read(x), await stream.mapBuffer(shared, 'read')];
    expect([read instanceof Uint32Array, mapped instanceof Uint32Array]).toEqual([true, true]);
    expect([read[0], read[1], mapped[0]]).toEqual([1201, 1, 1201]);

    const pool = device.createPool({ streams: 2 });
    const jobs = Array.from({ length: 9 }, () =>
      pool.run((own) => own.launch(add, { grid: 1, block: 1 }, [x, 1])),
    );
    await Promise.all(jobs);
    const signal = new AbortController().signal;
    expect((await stream.read(x, { signal }))[0]).toBe(1210);
    await expect(device.allocAsync('u8', 7 << 20)).rejects.toBeInstanceOf(GpuError);
    await expect(device.compile('__kernel void broken( {')).rejects.toBeInstanceOf(GpuError);
    await expect(stream.addCallback(() => stream.synchronize())).rejects.toMatchObject({ code: 'DEADLOCK' });
    await device.trim();
  } finally {
    vi.useRealTimers();
  }
});
