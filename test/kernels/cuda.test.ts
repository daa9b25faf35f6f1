import { describe, expect, test } from 'vitest';
import { findHeaders } from '../../packages/core/dist/compile/toolkit.js';
import { failureOf, gpuError, held, range } from '../conformance/support/rig.ts';
import { runScript } from '../support/child.ts';
import { cuda } from '../support/devices.ts';
import { scratchFolder } from '../support/scratch.ts';
import { bench, nvrtc } from './support/compilers.ts';
import { BLOCK_REDUCTION, GROUPS, TENSOR_CORES, VARIABLES } from './support/cuda-sources.ts';

const toolkit = nvrtc && (await findHeaders(nvrtc.path, nvrtc.major));
const ONE = { grid: 1, block: 1 };

async function rig(source, options = {}) {
  const { device, stream } = await bench(cuda);
  const program = await device.compile(source, options);
  return { device, stream, program, read: async (buffer) => [...(await stream.read(buffer))] };
}

describe.skipIf(!cuda || !toolkit)("the toolkit's headers (needs CUDA and a toolkit)", () => {
  test('a templated kernel multiplies on the tensor cores', async () => {
    const { device, stream, program, read } = await rig(TENSOR_CORES, { instantiate: ['gemm<32,float>'] });
    const [a, b] = [7, 5].map((period) => Float32Array.from(range(512, (i) => (i % period) - 2)));
    const [left, right] = [a, b].map((values) => {
      const halves = device.alloc('f16', 512);
      stream.launch(program.kernel('narrow'), { grid: 1, block: 512 }, [halves, stream.upload(values)]);
      return halves;
    });
    const [gemm, c] = [program.kernel('gemm<32,float>'), device.alloc('f32', 256)];
    expect(gemm.signature).toEqual(['f32*', 'const f16*', 'const f16*']);
    expect(program.kernel('gemm<32, float>').name).toBe(gemm.name);
    stream.launch(gemm, { grid: 1, block: 32 }, [c, left, right]);
    const dot = (row, column) =>
      range(32, (k) => a[row * 32 + k] * b[k * 16 + column]).reduce((x, y) => x + y, 0);
    expect(await read(c)).toEqual(range(256, (i) => dot(i >> 4, i & 15)));
  });

  test('CUB reduces a block', async () => {
    const { device, stream, program, read } = await rig(BLOCK_REDUCTION);
    const out = device.alloc('f32', 2);
    stream.launch(program.kernel('total'), { grid: 2, block: 128 }, [
      out,
      stream.upload(Int32Array.from(range(256))),
      0.5,
    ]);
    expect(await read(out)).toEqual([4064, 12_256]);
  });

  test('a cooperative launch synchronizes its grid, in a graph too, and one too large is refused', async () => {
    const { device, stream, program, read } = await rig(GROUPS);
    const config = { grid: device.capabilities.computeUnits, block: 64, cooperative: true };
    const count = config.grid * 64;
    const [mirror, out, scratch] = [
      program.kernel('mirror'),
      device.alloc('u32', count),
      device.alloc('u32', count),
    ];
    const graph = await device.capture((recorder) => recorder.launch(mirror, config, [out, scratch]));
    for (const run of [
      () => stream.launch(mirror, config, [out, scratch]),
      () => stream.launchGraph(graph),
    ]) {
      stream.fill(scratch, 0);
      run();
      expect(await read(out)).toEqual(range(count).reverse());
    }
    const tooLarge = async () => stream.launch(mirror, { ...config, grid: 2 ** 20 }, [out, scratch]);
    expect((await failureOf(tooLarge())).driverError).toBe('CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE');
  });

  test('a stream that batches launches keeps the cooperative ones apart', async () => {
    const { device, program } = await rig(
      `${GROUPS}\n__global__ void add(unsigned* x) { x[threadIdx.x]++; }`,
    );
    const stream = device.createStream({ batchLaunches: true });
    const [mirror, add] = [program.kernel('mirror'), program.kernel('add')];
    const [out, scratch] = [device.alloc('u32', 128), device.alloc('u32', 128)];
    for (let i = 1; i < 400; i++) {
      if (i % 40 === 0) stream.launch(mirror, { grid: 2, block: 64, cooperative: true }, [out, scratch]);
      else stream.launch(add, { grid: 1, block: 128 }, [out]);
    }
    expect([...(await stream.read(out))]).toEqual(range(128, (i) => 127 - i + 39));
  });

  test("the blocks of a cluster read each other's shared memory", async ({ skip }) => {
    const { device, stream, program, read } = await rig(GROUPS);
    skip(!program.kernelNames.includes('neighbour'), 'needs sm_90');
    const [neighbour, out] = [program.kernel('neighbour'), device.alloc('u32', 8)];
    stream.launch(neighbour, { grid: 8, block: 1, cluster: 4 }, [out]);
    expect(await read(out)).toEqual([1, 2, 3, 0, 5, 6, 7, 4]);
    stream.launch(neighbour, { grid: 8, block: 1, cluster: [2] }, [out]);
    expect(await read(out)).toEqual([1, 0, 3, 2, 5, 4, 7, 6]);
    stream.launch(neighbour, { grid: 8, block: 1 }, [out]);
    expect(await read(out)).toEqual(range(8));
    expect(() => stream.launch(neighbour, { grid: 8, block: 1, cluster: 3 }, [out])).toThrow(RangeError);
  });
});

describe.skipIf(!cuda)('CUDA C++ (needs CUDA)', () => {
  test('a __constant__ table and a __device__ variable are buffers, ordered with the launches', async () => {
    const { device, stream, program, read } = await rig(VARIABLES);
    const [table, calls] = [program.global('table', 'f32'), program.global('stats::calls', 'u32')];
    expect([table.shape, await read(table)]).toEqual([[4], [1, 2, 3, 4]]);
    const [other, out] = [device.createStream(), device.alloc('f32', 4)];
    const gate = held(other);
    other.write(program.global('table', 'f32'), Float32Array.of(5, 6, 7, 8));
    stream.launch(program.kernel('look'), { grid: 1, block: 4 }, [out]);
    const count = device.createStream().read(calls);
    program.close();
    gate.release();
    expect([await read(out), [...(await count)]]).toEqual([[5, 6, 7, 8], [4]]);
    expect(table.closed).toBe(true);
  });

  test.for(['launch', 'graph'])(
    'a variable is ordered with a %s from before it was asked for',
    async (how) => {
      const { device, stream, program } = await rig(VARIABLES);
      const out = device.alloc('f32', 4);
      const look = (target) => target.launch(program.kernel('look'), { grid: 1, block: 4 }, [out]);
      const graph = how === 'graph' ? await device.capture(look) : undefined;
      if (graph) program.global('stats::calls', 'u32');
      const gate = held(stream);
      if (graph) stream.launchGraph(graph);
      else look(stream);
      const count = device.createStream().read(program.global('stats::calls', 'u32'));
      await new Promise((resolve) => setTimeout(resolve, 20));
      gate.release();
      expect([...(await count)]).toEqual([4]);
    },
  );

  test('a variable that is absent, or of another size, is refused', async () => {
    const { program } = await rig(VARIABLES);
    expect(() => program.global('tabel', 'f32')).toThrow(/tabel.*table/);
    expect(() => program.global('stats::calls', 'f64')).toThrow(RangeError);
  });

  test('names in anonymous namespaces and templates stay whole', async () => {
    const { device, stream, program, read } = await rig(`
      enum Mode { ADD, SUBTRACT };
      struct Range { int from; long to; };
      namespace { __global__ void hidden(int* o, float3 v, Range r) { *o = v.z + r.to; } }
      template <Mode M> __global__ void apply(int* o) { *o += M == ADD ? 1 : -1; }
      template __global__ void apply<ADD>(int*);
      template __global__ void apply<SUBTRACT>(int*);
      extern "C" __global__ void plain(int* o) {}`);
    expect(program.kernelNames.sort()).toEqual(['apply<(Mode)0>', 'apply<(Mode)1>', 'hidden', 'plain']);
    const out = device.alloc('i32', 1);
    stream.launch(program.kernel('hidden'), ONE, [out, [1, 2, 3], BigInt64Array.of(0n, 40n)]);
    stream.launch(program.kernel('apply<(Mode)1>'), ONE, [out]);
    expect(await read(out)).toEqual([42]);
    expect(() => program.kernel('plain')).toThrow(/Give a signature/);
  });
});

describe.skipIf(!cuda)("the driver's OpenCL compiler (needs CUDA)", () => {
  test('is silent, keeps no device memory, and lets kernels print', async () => {
    const { status, stdout, stderr } = await runScript(new URL('scripts/quiet-compile.js', import.meta.url), {
      env: { GPU_STREAMS_DEVICE: cuda.id, GPU_STREAMS_CACHE_DIR: scratchFolder(), CUDA_CACHE_DISABLE: '1' },
    });
    expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
    expect(stdout.split('\n').sort()).toEqual([
      '',
      '7 text 1.50',
      'driver',
      'memory kept: none',
      'plain',
      'printf gave 0',
    ]);
  });

  test('leaves to the rewrite what only NVRTC takes', async () => {
    const { device, run } = await bench(cuda);
    const source = '__kernel void k(__global int* o) { o[0] = 42; }';
    expect((await device.compile(source, { options: '--use_fast_math' })).compiler).toBe('rewrite');
    expect(await run(source.replace('42', '__popc(7)'), new Int32Array(1))).toEqual([3]);
    expect(await failureOf(device.compile(source.replace('42', 'absent')))).toEqual(gpuError('COMPILE'));
  });

  test('takes kernels with no parameters, and counts more than 2^31 work-items', async () => {
    const { stream, program, read } = await rig(`
      typedef float real;
      __kernel void none(void) {}
      __kernel void size(__global ulong* o, double16 wide, real r) {
        if (get_global_id(0) == get_global_size(0) - 1) { o[0] = get_global_size(0); o[1] = wide.sf + r; }
      }`);
    expect([program.compiler, program.kernel('none').signature]).toEqual(['driver', []]);
    const out = stream.upload(new BigUint64Array(2));
    stream.launch(program.kernel('none'), ONE, []);
    stream.launch(program.kernel('size'), { threads: 2 ** 32 + 256 }, [out, range(16), 2]);
    expect(await read(out)).toEqual([2n ** 32n + 256n, 17n]);
  });

  test('divides and takes roots exactly, and fits __local memory up to the limit', async () => {
    const { device, stream, run } = await bench(cuda, 'driver');
    const values = range(256, (i) => Math.fround(1 + i / 7));
    const source =
      '__kernel void k(__global float* o) { size_t i = get_global_id(0); o[i] = 3.0f / sqrt(o[i]); }';
    expect(await run(source, Float32Array.from(values), { config: { threads: 256 } })).toEqual(
      values.map((x) => Math.fround(3 / Math.fround(Math.sqrt(x)))),
    );
    const program = await device.compile(`__kernel void k(__global int* o, __local volatile char* l, int n) {
      __local volatile char odd[3]; odd[o[0]] = 1; l[n - 1] = 2; o[0] = odd[0] + l[n - 1]; }`);
    const [out, bytes] = [stream.upload(new Int32Array(1)), device.capabilities.maxSharedBytes - 128];
    stream.launch(program.kernel('k'), ONE, [out, bytes, bytes]);
    expect([...(await stream.read(out))]).toEqual([3]);
  });
});
