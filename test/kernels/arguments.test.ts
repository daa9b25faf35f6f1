import { expect, test } from 'vitest';
import { held, range } from '../conformance/support/rig.ts';
import { onEachCompiler } from './support/compilers.ts';

const SOURCE = `
  typedef struct { char tag; double weight; int counts[5]; } Item;
  __kernel void values(__global double* o, uchar2 a, Item item, float3 b, long4 c, short last) {
    o[0] = a.x; o[1] = a.y; o[2] = item.tag; o[3] = item.weight; o[4] = item.counts[4];
    o[5] = b.x; o[6] = b.z; o[7] = c.x; o[8] = c.w; o[9] = last;
  }
  __kernel void locals(__local uchar* bytes, __global uint* o, __local double* wide, uint add, __local uint* last) {
    __local uint fixed[64];
    uint i = get_local_id(0), mirror = get_local_size(0) - 1 - i;
    bytes[i] = i; wide[i] = 100 * i; last[i] = 10000 * i; fixed[i] = 1000000 * i;
    barrier(CLK_LOCAL_MEM_FENCE);
    o[i] = bytes[mirror] + (uint)wide[mirror] + last[mirror] + fixed[mirror] + add;
  }
  __kernel void optional(__global int* o, __global const void* maybe) {
    o[0] = maybe ? *(__global const uchar*)maybe : -1;
  }
  __kernel void count(__global uint* o) { atomic_inc(o); }`;

const ONE = { grid: 1, block: 1 };
const mirrored = (add) => range(33, (i) => (32 - i) * 1_010_101 + add);

function item(tag, weight, count) {
  const bytes = Buffer.alloc(40);
  bytes.writeInt8(tag, 0);
  bytes.writeDoubleLE(weight, 8);
  bytes.writeInt32LE(count, 32);
  return bytes;
}

onEachCompiler('arguments', ({ info, open }) => {
  async function rig() {
    const parts = await open();
    const program = await parts.device.compile(SOURCE);
    return { ...parts, program, read: async (buffer) => [...(await parts.stream.read(buffer))] };
  }

  test('vectors and structs arrive by value, as they were at the call', async () => {
    const { device, stream, program, read } = await rig();
    const out = device.alloc('f64', 10);
    const [pair, struct, triple] = [[1, 255], item(-3, 0.1, 7), Float32Array.of(0.5, 0, 1.5)];
    const gate = held(stream);
    stream.launch(program.kernel('values'), ONE, [out, pair, struct, triple, [2n ** 40n, 0, 0, -9], -2]);
    for (const argument of [pair, struct, triple]) argument.fill(0);
    gate.release();
    expect(await read(out)).toEqual([1, 255, -3, 0.1, 7, 0.5, 1.5, 2 ** 40, -9, -2]);
  });

  test('a wrong vector or struct is refused at the call', async () => {
    const { device, stream, program } = await rig();
    const good = [device.alloc('f64', 10), [1, 2], item(0, 0, 0), [1, 2, 3], [1, 2, 3, 4], 0];
    for (const [index, value, type] of [
      [1, [1], RangeError],
      [1, [1, 256], RangeError],
      [1, 1, TypeError],
      [1, null, TypeError],
      [2, new Uint8Array(39), RangeError],
      [2, range(40), TypeError],
      [3, [1, 2, 3, 4], RangeError],
      [3, [1, '2', 3], TypeError],
      [5, null, TypeError],
    ]) {
      const launch = () => stream.launch(program.kernel('values'), ONE, good.with(index, value));
      expect(launch, `${value} at ${index}`).toThrow(type);
      expect(launch).toThrow(`argument ${index + 1} of values`);
    }
    expect(stream.pending).toBe(0);
  });

  test('__local pointers may stand anywhere, and do not overlap', async () => {
    const { device, stream, program, read } = await rig();
    const [out, config] = [device.alloc('u32', 33), { grid: 1, block: 33 }];
    stream.launch(program.kernel('locals'), config, [33, out, 264, 1, 132]);
    expect(await read(out)).toEqual(mirrored(1));
    stream.launch(program.kernel('locals'), config, [33, out, 264, 2, 133]);
    expect(await read(out)).toEqual(mirrored(2));
  });

  test('their sizes must fit the device together', async () => {
    const { device, stream, program } = await rig();
    const half = device.capabilities.maxSharedBytes / 2;
    const launch = (a, b) => () =>
      stream.launch(program.kernel('locals'), ONE, [a, device.alloc('u32', 1), b, 0, 4]);
    expect(launch(half, half)).toThrow(/__local/);
    expect(launch(-1, 8)).toThrow(RangeError);
    expect(launch(null, 8)).toThrow(TypeError);
  });

  test('null passes for any pointer, and any buffer for void*', async () => {
    const { device, stream, program, read } = await rig();
    const out = device.alloc('i32', 1);
    for (const kernel of [program.kernel('optional'), program.kernel('optional', ['i32*', 'const u16*'])]) {
      stream.launch(kernel, ONE, [out, stream.upload(Uint16Array.of(0x107))]);
      expect(await read(out)).toEqual([7]);
      stream.launch(kernel, ONE, [out, null]);
      expect(await read(out)).toEqual([-1]);
      expect(() => stream.launch(kernel, ONE, [out, undefined])).toThrow(TypeError);
    }
  });

  test('an inferred const lets streams share a buffer', async () => {
    const { device, stream, program } = await rig();
    const [kernel, other] = [program.kernel('optional'), device.createStream()];
    const [input, first, second] = [
      stream.upload(Uint8Array.of(5)),
      device.alloc('i32', 1),
      device.alloc('i32', 1),
    ];
    await stream.synchronize();
    held(stream);
    stream.launch(kernel, ONE, [first, input]);
    other.launch(kernel, ONE, [second, input]);
    expect([...(await other.read(second))]).toEqual([5]);
  });

  test('a graph keeps such arguments', async () => {
    const { device, stream, program, read } = await rig();
    const [out, flag] = [device.alloc('u32', 33), device.alloc('i32', 1)];
    const graph = await device.capture((recorder) => {
      recorder.launch(program.kernel('locals'), { grid: 1, block: 33 }, [33, out, 264, 3, 132]);
      recorder.launch(program.kernel('optional'), ONE, [flag, null]);
    });
    stream.launchGraph(graph);
    expect([await read(out), await read(flag)]).toEqual([mirrored(3), [-1]]);
  });

  test('exact runs just the threads that were asked for, or throws', async () => {
    const { stream, program, read } = await rig();
    const kernel = program.kernel('count');
    const counted = async (config) => {
      const total = stream.upload(new Uint32Array(1));
      stream.launch(kernel, config, [total]);
      return (await read(total))[0];
    };
    expect(await counted({ threads: 1000, exact: false })).toBe(1024);
    expect(await counted({ threads: 1000 })).toBe(1000);
    expect(await counted({ threads: 1000, exact: false })).toBe(1024);
    expect(await counted({ threads: 257, exact: true })).toBe(257);
    expect(await counted({ threads: [30, 7, 2], exact: true })).toBe(420);
    expect(await counted({ threads: 0, exact: true })).toBe(0);
    await expect(counted({ threads: 1000, block: 64, exact: true })).rejects.toThrow(/1000.*64/);
    await expect(counted({ threads: 1000, exact: 'yes' })).rejects.toThrow(TypeError);
  });

  test.runIf(info.backend === 'opencl')('cooperative and cluster launches need CUDA', async () => {
    const { device, stream, program } = await rig();
    for (const mode of [{ cooperative: true }, { cluster: 2 }]) {
      const launch = () =>
        stream.launch(program.kernel('count'), { grid: 2, block: 1, ...mode }, [device.alloc('u32', 1)]);
      expect(launch).toThrow(expect.objectContaining({ code: 'UNSUPPORTED' }));
    }
  });
});
