import { expect, test } from 'vitest';
import { runScript } from '../support/child.ts';
import { onEachDevice } from '../support/devices.ts';
import { failureOf, held, kernelRig, range, rig } from './support/rig.ts';

const LENGTH = 300;
const zeros = (length = LENGTH) => range(length, () => 0);
const boom = new Error('boom');
const explode = () => {
  throw boom;
};

/** Leaves a block full of sevens in the pool, and returns a new buffer over it. */
async function recycled({ device, stream }, method = 'alloc', options = undefined) {
  const before = await device[method]('u32', LENGTH);
  await stream.fill(before, 7);
  before.close();
  const { cachedBytes } = device.stats();
  const buffer = await device[method]('u32', LENGTH, options);
  expect(device.stats().cachedBytes).toBeLessThan(cachedBytes);
  return buffer;
}

onEachDevice('fresh memory', ({ open }) => {
  test.for(['alloc', 'allocAsync', 'allocShared'])(
    'from %s reads as zeros, unless it opts out',
    async (method) => {
      const parts = await rig(open);
      expect(await parts.download(await recycled(parts, method))).toEqual(zeros());
      expect(await parts.download(await recycled(parts, method, { zero: false }))).toEqual(
        range(LENGTH, () => 7),
      );
    },
  );

  test('is zeros for a kernel, a copy, a graph, another library and the host', async () => {
    const parts = await kernelRig(open);
    const { device, stream, add, download } = parts;
    const uses = {
      launch: (x) => stream.launch(add, { threads: 1 }, [x, 0, 1]),
      copy: (x) => stream.copy(x.subarray(0, 100), x.subarray(100, 200)),
      copy2D: (x) => stream.copy2D(x, x.subarray(150), { width: 2, height: 9, dstPitch: 5, srcPitch: 7 }),
      external: (x) => stream.external({ writes: [x] }, () => {}),
      graph: async (x) =>
        stream.launchGraph(await device.capture((r) => r.launch(add, { threads: 1 }, [x, 0, 1]))),
      async map(x) {
        expect([...(await stream.mapBuffer(x, 'write'))]).toEqual(zeros());
        stream.unmapBuffer(x);
      },
    };
    for (const [name, use] of Object.entries(uses)) {
      const x = await recycled(parts, 'allocShared');
      await use(x);
      expect(await download(x), name).toEqual(zeros());
    }
  });

  test('keeps what was written between hundreds of gaps', async () => {
    const parts = await rig(open);
    const x = await recycled(parts);
    for (let i = 1; i < LENGTH; i += 2) parts.stream.write(x.subarray(i, i + 1), Uint32Array.of(i));
    expect(await parts.download(x)).toEqual(range(LENGTH, (i) => (i % 2) * i));
  });

  test('is zeros for a second stream while the first that reads it is held', async () => {
    const parts = await rig(open);
    const x = await recycled(parts);
    const gate = held(parts.stream);
    const first = parts.stream.read(x);
    expect([...(await parts.other.read(x))]).toEqual(zeros());
    gate.release();
    expect([...(await first)]).toEqual(zeros());
  });

  test('is still zeros after the first command to read it has been skipped', async () => {
    const parts = await rig(open);
    const x = await recycled(parts);
    parts.stream.addCallback(explode);
    expect(await failureOf(parts.stream.read(x))).toBe(boom);
    expect(await parts.download(x)).toEqual(zeros());
  });

  test('keeps what is written through its pointer, even under a read that is already queued', async () => {
    const parts = await rig(open);
    const { device, stream, other } = parts;
    const x = await recycled(parts);
    stream.addCallback(() => other.fill(device.wrapBuffer(x.pointer, 'u32', 2), 5));
    expect([...(await stream.read(x))]).toEqual([5, 5, ...zeros(LENGTH - 2)]);
  });

  test('is not cleared for a kernel that declares it out, unless that runs no thread', async () => {
    const parts = await rig(open);
    const program = await parts.device.compile('__kernel void first(__global uint* x) { x[0] = 1; }');
    const first = program.kernel('first', ['out u32*']);
    for (const [threads, expected] of [
      [1, [1, 7]],
      [0, [0, 0]],
    ]) {
      const x = await recycled(parts);
      parts.stream.launch(first, { threads }, [x]);
      expect(await parts.download(x.subarray(0, 2))).toEqual(expected);
    }
  });
});

onEachDevice('bytes that a failed command should have written', ({ open }) => {
  /** Four values, of which the middle two are spoilt. Nobody has seen the failure, and the streams are idle. */
  async function spoiltRig() {
    const parts = await kernelRig(open);
    const x = await parts.device.allocShared('u32', 4);
    parts.stream.write(x, Uint32Array.of(1, 2, 3, 4));
    parts.stream.external({ writes: [x.subarray(1, 3)] }, explode);
    await parts.device.synchronize();
    return { ...parts, x };
  }

  test('fail whatever reads them later, on any stream, and the bytes beside them do not', async () => {
    const { device, other, add, x, download } = await spoiltRig();
    const y = device.alloc('u32', 4);
    const graph = await device.capture((recorder) => recorder.copy(y, x));
    const readers = [
      () => other.read(x),
      () => other.read(x.view('u8').subarray(11, 12)),
      () => other.mapBuffer(x, 'read'),
      () => other.copy2D(y, x, { width: 1, height: 2, srcPitch: 2 }),
      () => other.launchGraph(graph),
      () => other.external({ reads: [x] }, () => {}),
      () => other.launch(add, { threads: 1 }, [x.subarray(1, 2), 1, 1]),
    ];
    for (const read of readers) expect(await failureOf(read()), String(read)).toBe(boom);
    await other.copy2D(y, x, { width: 1, height: 2, srcPitch: 3 });
    expect(await download(y.subarray(0, 2))).toEqual([1, 4]);
  });

  test('spoil what is computed from them, with the first cause', async () => {
    const { device, stream, other, sum, x, download } = await spoiltRig();
    const [y, z] = [device.alloc('u32', 4), device.alloc('u32', 4)];
    other.copy(y, x);
    await device.synchronize();
    stream.launch(sum, { threads: 4 }, [z, y, y, 4]);
    expect(await failureOf(download(z))).toBe(boom);
  });

  test('are sound again once they have been overwritten', async () => {
    const overwrites = {
      write: ({ other }, part) => other.write(part, Uint32Array.of(9, 9)),
      fill: ({ other }, part) => other.fill(part, 9),
      copy: ({ other }, part) => other.copy(part, other.upload(Uint32Array.of(9, 9))),
      async kernel({ device, other }, part) {
        const program = await device.compile(
          '__kernel void nine(__global uint* x) { x[get_global_id(0)] = 9; }',
        );
        other.launch(program.kernel('nine', ['out u32*']), { threads: 2 }, [part]);
      },
      async graph({ device, other, add }, part) {
        const record = (recorder) => {
          recorder.fill(part, 8);
          recorder.launch(add, { threads: 2 }, [part, 1, 2]);
        };
        other.launchGraph(await device.capture(record));
      },
      async map({ other }, part) {
        const array = await other.mapBuffer(part, 'write');
        expect([...array]).toEqual([0, 0]);
        array.fill(9);
        other.unmapBuffer(part);
      },
    };
    for (const [name, overwrite] of Object.entries(overwrites)) {
      const parts = await spoiltRig();
      await overwrite(parts, parts.x.subarray(1, 3));
      expect(await parts.download(parts.x), name).toEqual([1, 9, 9, 4]);
      expect(await failureOf(parts.stream.synchronize())).toBe(boom);
    }
  });

  test('do not pass to the next owner of the memory, and are reported once by the stream', async () => {
    const { device, stream, x, download } = await spoiltRig();
    expect(await failureOf(stream.read(x))).toBe(boom);
    await stream.synchronize();
    x.close();
    expect(await download(await device.allocShared('u32', 4))).toEqual(zeros(4));
  });
});

onEachDevice('a failure that nobody saw', ({ info, open }) => {
  test('is reported by device.close, once, after all has been freed', async () => {
    const { device, stream } = await rig(open);
    stream.addCallback(explode);
    stream.fill(device.alloc('u32', 1), 1);
    expect(await failureOf(device.close())).toBe(boom);
    expect(device.stats()).toMatchObject({ liveBytes: 0, pendingCommands: 0 });
    await device.close();
  });

  test.for([
    ['returns', 1],
    ['exits', 1],
    ['exits with 3', 3],
    ['fails in a worker', 1],
    ['synchronizes', 0],
  ])('in a program that %s gives the status %i', async ([ending, expected]) => {
    const script = new URL('scripts/unseen-failure.js', import.meta.url);
    const { status, stderr } = await runScript(script, { device: info.id, args: [ending] });
    expect(status).toBe(expected);
    expect(stderr.includes('nobody looked')).toBe(expected !== 0);
  });
});
