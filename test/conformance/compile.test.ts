import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { GpuError, Kernel, Program } from 'gpu-streams';
import { describe, expect, test } from 'vitest';
import { onEachDevice } from '../support/devices.ts';
import { scratchFolder } from '../support/scratch.ts';
import { failureOf, gpuError, rig } from './support/rig.ts';

const OPENCL = '__kernel void answer(__global uint* out) { out[0] = ANSWER; }';

const CUDA = `
  template <typename T> __device__ T twice(T value) { return value + value; }
  __global__ void answer(unsigned* out) {
    extern __shared__ unsigned cells[];
    cells[threadIdx.x] = twice(threadIdx.x);
    __syncthreads();
    if (threadIdx.x == 0) out[0] = cells[21];
  }`;

const PTX = `
  .version 7.0
  .target sm_52
  .address_size 64
  .visible .entry answer(.param .u64 out) {
    .reg .b32 %value;
    .reg .b64 %address;
    ld.param.u64 %address, [out];
    mov.u32 %value, 42;
    st.u32 [%address], %value;
    ret;
  }`;

const encode = (text) => new TextEncoder().encode(text);

/** Runs the program's `answer` kernel and gives what it wrote. */
async function answerOf(program, { stream, upload, download }, config = { grid: 1, block: 1 }) {
  const out = await upload([0]);
  stream.launch(program.kernel('answer', ['u32*']), config, [out]);
  return (await download(out))[0];
}

onEachDevice('compile and load', ({ info, open }) => {
  test('options reach the compiler, and programs compiled at once stay apart', async () => {
    const parts = await rig(open);
    const programs = await Promise.all(
      [1, 2].map((n) => parts.device.compile(OPENCL, { options: [`-DANSWER=${n}`] })),
    );
    expect(programs[0]).toBeInstanceOf(Program);
    expect(programs[0].kernel('answer', ['u32*'])).toBeInstanceOf(Kernel);
    expect([await answerOf(programs[0], parts), await answerOf(programs[1], parts)]).toEqual([1, 2]);
  });

  test('a source with a byte order mark, CRLF line ends and non-ASCII comments compiles', async () => {
    const parts = await rig(open);
    const program = await parts.device.compile(
      `\ufeff// größe\r\n#define ANSWER \\\r\n  42\r\n${OPENCL}\r\n`,
    );
    expect(await answerOf(program, parts)).toBe(42);
  });

  test('a compile error carries the log, with the line numbers of the source', async () => {
    const parts = await rig(open);
    const source = ['// one', '', '__kernel void broken(__global uint* out) {', '  out[0] = misspelt;', '}'];
    const error = await failureOf(parts.device.compile(source.join('\n')));
    expect(error).toBeInstanceOf(GpuError);
    expect(error.code).toBe('COMPILE');
    expect(error.operation).toMatch(/\w/);
    expect(error.driverError).toMatch(/^(CL|NVRTC)_/);
    expect(error.log).toMatch(/(:4:|\(4\)).*misspelt/);
    expect(error.message).toContain('misspelt');
    expect(await answerOf(await parts.device.compile(OPENCL, { options: ['-DANSWER=1'] }), parts)).toBe(1);
  });

  test('an unknown option or language is refused', async () => {
    const device = await open();
    const options = ['-DANSWER=1', '--no-such-option'];
    expect(await failureOf(device.compile(OPENCL, { options }))).toEqual(gpuError('COMPILE'));
    expect(await failureOf(device.compile(OPENCL, { language: 'fortran' }))).toBeInstanceOf(TypeError);
  });

  test('language overrides the guess', async () => {
    const parts = await rig(open);
    const source = 'kernel void answer(global uint* out) { out[0] = 42; }';
    expect(await answerOf(await parts.device.compile(source, { language: 'opencl' }), parts)).toBe(42);
  });

  test.runIf(info.backend !== 'cuda')('CUDA C++ and PTX are UNSUPPORTED', async () => {
    const device = await open();
    for (const use of [() => device.compile(CUDA), () => device.load(encode(PTX))]) {
      const error = await failureOf(use());
      expect(error).toEqual(gpuError('UNSUPPORTED'));
      expect(error.message).toContain('CUDA');
    }
  });

  describe.runIf(info.backend === 'cuda')('CUDA', () => {
    test('CUDA C++ runs, with dynamic shared memory and no extern "C"', async () => {
      const parts = await rig(open);
      const program = await parts.device.compile(CUDA);
      expect(await answerOf(program, parts, { grid: 1, block: 32, dynamicSharedBytes: 128 })).toBe(42);
    });

    test('its errors keep their line numbers', async () => {
      const device = await open();
      const error = await failureOf(
        device.compile('\n__global__ void broken(int* out) {\n  *out = misspelt;\n}'),
      );
      expect(error.log).toMatch(/\(3\).*misspelt/);
    });

    test('PTX loads from a view with no terminating zero, and its parameters are checked', async () => {
      const parts = await rig(open);
      const program = await parts.device.load(encode(`junk${PTX}junk`).subarray(4, -4));
      expect(await answerOf(program, parts)).toBe(42);
      expect(() => program.kernel('answer', ['u32'])).toThrow(TypeError);
      expect(() => program.kernel('answer', ['u32*', 'u32'])).toThrow(TypeError);
    });

    test('bad PTX and bytes that are no program are refused, and the device goes on', async () => {
      const parts = await rig(open);
      const { device } = parts;
      const error = await failureOf(device.load(encode(PTX.replace('mov.u32', 'misspelt.u32'))));
      expect(error).toEqual(gpuError('COMPILE'));
      expect(error.log).toMatch(/line 9\b/);
      for (const text of ['not a program', PTX.replace('7.0', '99.9')]) {
        expect(await failureOf(device.load(encode(text))), text).toEqual(gpuError('COMPILE'));
      }
      expect(await answerOf(await device.load(encode(PTX)), parts)).toBe(42);
    });

    test('a cubin from nvcc loads', async ({ skip }) => {
      const parts = await rig(open);
      const folder = scratchFolder();
      writeFileSync(join(folder, 'answer.ptx'), PTX);
      const nvcc = spawnSync('nvcc', ['-cubin', '-arch=native', 'answer.ptx'], {
        cwd: folder,
        encoding: 'utf8',
      });
      skip(nvcc.error !== undefined, 'nvcc is not installed');
      expect(nvcc.status, nvcc.stderr).toBe(0);
      expect(await answerOf(await parts.device.load(readFileSync(join(folder, 'answer.cubin'))), parts)).toBe(
        42,
      );
    });
  });
});
