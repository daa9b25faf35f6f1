import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { foreign } from '../conformance/support/foreign.ts';
import { eventually, failureOf, held, kernelRig, range } from '../conformance/support/rig.ts';
import { onEachDevice } from '../support/devices.ts';
import { refusedKernel } from '../support/kernels.ts';

const ONE = { grid: 1, block: 1 };
const SOURCE = `
  __kernel void mix_in(__global uint* x, uint value) { x[0] = x[0] * 31u + value; }
  __kernel void spread(__global uint* to, __global const uint* from, uint a, uint n) {
    uint i = get_global_id(0);
    if (i < n) to[i] += from[0] ^ a;
  }`;

/** The states of this process's submission threads, as the kernel has them. `S` is asleep. */
const submitterStates = () =>
  readdirSync('/proc/self/task').flatMap(
    (task) => /\(gpu-submit\) (\w)/.exec(readFileSync(`/proc/self/task/${task}/stat`, 'utf8'))?.[1] ?? [],
  );

onEachDevice('a burst of launches', ({ info, open }) => {
  async function burstRig(options) {
    const parts = await kernelRig(open);
    const program = await parts.device.compile(SOURCE);
    const kernels = {
      mixIn: program.kernel('mix_in', ['u32*', 'u32']),
      spread: program.kernel('spread', ['u32*', 'const u32*', 'u32', 'u32']),
    };
    return { ...parts, ...kernels, program, stream: parts.device.createStream(options) };
  }

  for (const batchLaunches of [false, true]) {
    test(`with batchLaunches ${batchLaunches}, keeps each launch's kernel, size, arguments and order`, async () => {
      const { stream, other, mixIn, spread, upload, download } = await burstRig({ batchLaunches });
      const [x, sums, seen] = [await upload([1]), await upload(range(96, () => 0)), await upload([0])];
      const model = { x: 1, sums: new Uint32Array(96), seen: 0 };
      const events = range(3000, (i) => {
        if (i === 1777) {
          other.copy(seen, x);
          model.seen = model.x;
        }
        if (i % 3 !== 0) {
          model.x = (Math.imul(model.x, 31) + i) >>> 0;
          return stream.launch(mixIn, ONE, [x, i]);
        }
        const n = 1 + (i % 96);
        for (let j = 0; j < n; j++) model.sums[j] += model.x ^ i;
        return stream.launch(spread, { threads: n, block: 32 }, [sums, x, i, n]);
      });
      const order = [];
      await Promise.all(events.map((event, i) => event.then(() => order.push(i))));
      expect(order).toEqual(range(3000));
      expect([await download(x), await download(sums), await download(seen)]).toEqual([
        [model.x],
        [...model.sums],
        [model.seen],
      ]);
    });
  }

  test('with batchLaunches, works after the program of the last one has been unloaded', async () => {
    const { device, stream, mixIn, program, add, upload, download } = await burstRig({ batchLaunches: true });
    const x = await upload([0]);
    for (let i = 0; i < 500; i++) stream.launch(mixIn, ONE, [x, 0]);
    program.close();
    await stream.synchronize();
    await device.trim();
    const pool = device.createPool({ streams: 2, batchLaunches: true });
    for (let i = 0; i < 500; i++) stream.launch(add, ONE, [x, 1, 1]);
    await pool.run((own) => void range(500, () => own.launch(add, ONE, [x, 1, 1])));
    expect(await download(x)).toEqual([1000]);
  });

  test('is with the driver before another library sees a handle', async () => {
    const { device, add, upload } = await burstRig();
    const driver = foreign(device);
    const overwrite = (stream, x) => driver.fill(stream, x.pointer, 7, 1);
    const ways = {
      external: (stream, x) => stream.external({ writes: [x] }, (handle) => overwrite(handle, x)),
      flush: async (stream, x) => stream.flush().then(() => overwrite(stream.handle, x)),
      handle: (stream, x) => overwrite(stream.handle, x),
    };
    for (const [name, way] of Object.entries(ways)) {
      const [stream, x] = [device.createStream(), await upload([0])];
      for (let i = 0; i < 160; i++) stream.launch(add, ONE, [x, 1, 1]);
      await way(stream, x);
      expect([...(await stream.read(x))], name).toEqual([7]);
    }
    const [stream, x] = [device.createStream(), await upload([0])];
    const last = range(160, () => stream.launch(add, ONE, [x, 1, 1])).at(-1);
    driver.waitForEvent(last.handle);
    expect(last.query()).toBe(true);
  });

  test('refills a full stream while the loop that launches has not yet returned', async () => {
    const { device, stream, add, busy, upload } = await burstRig();
    const x = await upload([0]);
    await stream.launch(add, ONE, [x, 0, 1]);
    const { handle } = stream;
    busy(stream, 100);
    for (let i = 0; i < 700; i++) stream.launch(add, ONE, [x, 1, 1]);
    foreign(device).finish(handle);
    const before = stream.pending;
    for (let i = 0; i < 16; i++) stream.launch(add, ONE, [x, 1, 1]);
    expect(stream.pending).toBeLessThan(before);
    expect([...(await stream.read(x))]).toEqual([716]);
  });

  test('refills it under a trace too', async () => {
    const { device, stream, add, busy, upload } = await burstRig();
    const x = await upload([0]);
    const { handle } = stream;
    const recording = device.startTrace();
    busy(stream, 100);
    for (let i = 0; i < 700; i++) stream.launch(add, ONE, [x, 1, 1]);
    foreign(device).finish(handle);
    const before = stream.pending;
    for (let i = 0; i < 16; i++) stream.launch(add, ONE, [x, 1, 1]);
    expect(stream.pending).toBeLessThan(before);
    expect((await recording.stop()).spans).toHaveLength(717);
  });

  test('leaves the submission thread asleep', async ({ skip }) => {
    skip(
      info.kind === 'cpu' && !process.env.GPU_STREAMS_TEST_POLICY,
      'a CPU device has no submission thread',
    );
    const { stream, add, upload } = await burstRig();
    const x = await upload([0]);
    // On a busy machine a loop may be too slow to count as a burst.
    await eventually(async () => {
      await range(400, () => stream.launch(add, ONE, [x, 1, 1])).at(-1);
      return submitterStates().length;
    }).toBe(1);
    await eventually(submitterStates).toEqual(['S']);
    await sleep(20);
    expect(submitterStates()).toEqual(['S']);
  });

  test('in which the driver refuses one skips what is behind it or waits for it, and nothing else', async () => {
    const { device, stream, other, add, upload, download } = await burstRig();
    const odd = await refusedKernel(device);
    const [x, y, z] = [await upload([0]), await upload([0]), await upload([0])];
    const unrelated = device.createStream();
    const gate = held(stream);
    const before = range(100, () => stream.launch(add, ONE, [x, 1, 1]));
    const refused = stream.launch(odd, ONE, [x]);
    const behind = [
      ...range(500, () => stream.launch(add, ONE, [x, 1, 1])),
      other.copy(y, x),
      other.fill(y, 9),
    ];
    range(100, () => unrelated.launch(add, ONE, [z, 1, 1], { waitFor: [gate.event] }));
    gate.release();

    await Promise.all(before);
    const error = await failureOf(refused);
    expect(error).toMatchObject({ code: 'DRIVER' });
    for (const event of behind) expect(await failureOf(event)).toBe(error);
    for (const spoilt of [x, y]) expect(await failureOf(download(spoilt))).toBe(error);
    stream.fill(x, 100);
    range(100, () => stream.launch(add, ONE, [x, 1, 1]));
    await other.copy(y, x);
    expect([await download(x), await download(y), await download(z)]).toEqual([[200], [200], [100]]);
  });
});
