import { expect, test } from 'vitest';
import { onEachDevice } from '../support/devices.ts';
import { gpuError, held, kernelRig, range, rig } from './support/rig.ts';

const SOURCE = `
  __kernel void scalars(__global long* whole, __global double* real, uchar a, char b, ushort c, short d,
                        uint e, int f, ulong g, long h, float i, double j) {
    whole[0] = a; whole[1] = b; whole[2] = c; whole[3] = d;
    whole[4] = e; whole[5] = f; whole[6] = g; whole[7] = h;
    real[0] = i; real[1] = j;
  }
  __kernel void geometry(__global uint* out) {
    if (get_global_id(0) + get_global_id(1) + get_global_id(2) > 0) return;
    for (uint axis = 0; axis < 3; axis++) {
      out[axis] = get_num_groups(axis);
      out[axis + 3] = get_local_size(axis);
    }
  }
  __kernel void reverse(__global uint* x, __local uint* scratch) {
    uint i = get_local_id(0);
    scratch[i] = x[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[i] = scratch[get_local_size(0) - 1 - i];
  }
  __kernel void scale(__global float* x, float a, uint n) {
    uint i = get_global_id(0);
    if (i < n) x[i] *= a;
  }`;

const SCALARS = ['i64*', 'f64*', 'u8', 'i8', 'u16', 'i16', 'u32', 'i32', 'u64', 'i64', 'f32', 'f64'];

onEachDevice('kernels and launch', ({ info, open }) => {
  async function programRig() {
    const parts = await rig(open);
    return { ...parts, program: await parts.device.compile(SOURCE) };
  }

  test('a kernel scales an array', async () => {
    const { device, stream, program } = await programRig();
    using x = device.alloc('f32', 3);
    stream.write(x, new Float32Array([1, 2, 3]));
    stream.launch(program.kernel('scale', ['f32*', 'f32', 'u32']), { threads: 3 }, [x, 2, 3]);
    await stream.synchronize();
    expect(await stream.read(x)).toStrictEqual(new Float32Array([2, 4, 6]));
  });

  test('every scalar type arrives exactly', async () => {
    const { device, stream, program, download } = await programRig();
    const [whole, real] = [device.alloc('i64', 8), device.alloc('f64', 2)];
    const integers = [255, -128, 65535, -32768, 2 ** 32 - 1, -(2 ** 31), 2n ** 62n + 1n, 1 - 2 ** 53];
    stream.launch(program.kernel('scalars', SCALARS), { grid: 1, block: 1 }, [
      whole,
      real,
      ...integers,
      0.1,
      0.1,
    ]);
    expect(await download(whole)).toEqual(integers.map(BigInt));
    expect(await download(real)).toEqual([Math.fround(0.1), 0.1]);
  });

  test('sizes have up to three axes, and threads round up to whole blocks if they need not be exact', async () => {
    const { device, stream, program, download } = await programRig();
    const out = device.alloc('u32', [2, 3]);
    const geometry = program.kernel('geometry', ['u32*']);
    const launched = (config) => {
      stream.launch(geometry, config, [out]);
      return download(out);
    };
    expect(await launched({ grid: 3, block: 4 })).toEqual([3, 1, 1, 4, 1, 1]);
    expect(await launched({ threads: 12, block: 4 })).toEqual([3, 1, 1, 4, 1, 1]);
    expect(await launched({ threads: 13, block: 4, exact: false })).toEqual([4, 1, 1, 4, 1, 1]);
    expect(await launched({ grid: [2, 3], block: [4, 2, 3] })).toEqual([2, 3, 1, 4, 2, 3]);
    expect(await launched({ threads: [5, 2, 7], block: [4, 2, 3], exact: false })).toEqual([
      2, 1, 3, 4, 2, 3,
    ]);
    const threads = [1000, 33, 2];
    const sizes = await launched({ threads, exact: false });
    expect(sizes.slice(0, 3)).toEqual(threads.map((count, axis) => Math.ceil(count / sizes[axis + 3])));
  });

  test('a __local parameter takes its size as an argument, and not from dynamicSharedBytes', async () => {
    const { stream, program, upload, download } = await programRig();
    const x = await upload(range(64));
    const reverse = program.kernel('reverse', ['u32*', 'local']);
    expect(() => stream.launch(reverse, { grid: 1, block: 64, dynamicSharedBytes: 256 }, [x, 256])).toThrow(
      TypeError,
    );
    stream.launch(reverse, { grid: 1, block: 64 }, [x, 256]);
    expect(await download(x)).toEqual(range(64).reverse());
  });

  test('arguments and sizes are taken at the call', async () => {
    const { stream, add, upload, download } = await kernelRig(open);
    const x = await upload([0, 0]);
    const [config, args] = [{ grid: [2], block: 1 }, [x, 5, 2]];
    const gate = held(stream);
    stream.launch(add, config, args);
    config.grid[0] = 1;
    args[1] = 100;
    stream.launch(add, config, args);
    gate.release();
    expect(await download(x)).toEqual([105, 5]);
  });

  test('a closed program refuses new launches, and lets queued ones run', async () => {
    const { device, stream, program, upload, download } = await programRig();
    const scale = program.kernel('scale', ['f32*', 'f32', 'u32']);
    const x = await upload(Float32Array.of(3), 'f32');
    const launch = () => stream.launch(scale, { threads: 1 }, [x, 2, 1]);
    const gate = held(stream);
    launch();
    program[Symbol.dispose]();
    expect(launch).toThrow(gpuError('CLOSED'));
    await device.trim();
    gate.release();
    expect(await download(x)).toEqual([6]);
  });

  test('a name or a signature that the program does not have is a TypeError', async () => {
    const { program } = await programRig();
    expect(() => program.kernel('scael', [])).toThrow(TypeError);
    expect(() => program.kernel('scael', [])).toThrow(/scael/);
    expect(() => program.kernel('scael', [])).toThrow(/\bscale\b/);
    expect(program.kernelNames.sort()).toEqual(['geometry', 'reverse', 'scalars', 'scale']);
    const wrong = [
      ['f32*', 'f32'],
      ['f32*', 'f32', 'u32', 'u32'],
      ['f32*', 'f64', 'u32'],
      ['f32', 'f32', 'u32'],
      ['f32*', 'f32', 'u32*'],
      ['float*', 'f32', 'u32'],
    ];
    // CUDA tells only the size of each parameter; OpenCL tells its type too.
    if (info.backend === 'opencl') wrong.push(['f32*', 'u32', 'u32'], ['u64', 'f32', 'u32']);
    for (const signature of wrong) {
      expect(() => program.kernel('scale', signature), String(signature)).toThrow(TypeError);
    }
  });

  test('bad arguments and sizes are refused at the call', async () => {
    const { device, stream, add } = await kernelRig(open);
    const x = device.alloc('u32', 1);
    for (const args of [
      [x, 1],
      [x, 1, 1, 1],
      [1, 1, 1],
      [x, x, 1],
      [x, '1', 1],
      [device.alloc('f32', 1), 1, 1],
    ]) {
      expect(() => stream.launch(add, { threads: 1 }, args)).toThrow(TypeError);
    }
    for (const amount of [-1, 0.5, 2 ** 32]) {
      expect(() => stream.launch(add, { threads: 1 }, [x, amount, 1]), String(amount)).toThrow(RangeError);
    }
    const { maxBlockThreads, maxSharedBytes } = device.capabilities;
    for (const config of [
      { threads: -1 },
      { threads: 1.5 },
      { threads: 1, block: 0 },
      { grid: 1, block: maxBlockThreads + 1 },
      { grid: 1, block: [maxBlockThreads, 2] },
      { threads: 1, dynamicSharedBytes: maxSharedBytes + 1 },
    ]) {
      expect(() => stream.launch(add, config, [x, 1, 1]), JSON.stringify(config)).toThrow(RangeError);
    }
    for (const config of [{}, { grid: 1 }, { threads: 1, grid: 1, block: 1 }]) {
      expect(() => stream.launch(add, config, [x, 1, 1]), JSON.stringify(config)).toThrow(TypeError);
    }
    x.close();
    expect(() => stream.launch(add, { threads: 1 }, [x, 1, 1])).toThrow(gpuError('CLOSED'));
    expect(stream.pending).toBe(0);
  });
});
