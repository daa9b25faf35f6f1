import { strictEqual } from 'node:assert';
import { readFile } from 'node:fs/promises';
import type { Device, DeviceBuffer, GpuEvent, Program, Stream } from 'gpu-streams';
import { timeEach } from '../harness/index.js';

/** The launch size of every kernel here. */
export const ONE_THREAD = { grid: 1, block: 1 };

const [FACTOR_A, FACTOR_B] = [2, 3];

/** The ticks of the `spin` kernel in a millisecond, by device id, so that all contestants get the same. */
const ticksPerMs = new Map<string, number>();

async function measureTicksPerMs(spin: (ticks: number) => GpuEvent): Promise<number> {
  const fastestMs = async (ticks: number) => Math.min(...(await timeEach(3, () => spin(ticks)))) / 1000;
  let ticks = 1 << 16;
  while ((await fastestMs(ticks)) < 10) ticks *= 2;
  return ticks / (await fastestMs(ticks));
}

/** The kernels of kernels/kernels.cl on one device, with a stream and the buffers that they work on. */
export type Workload = Awaited<ReturnType<typeof loadWorkload>>;

/** Compiles kernels/kernels.cl as the peers do: on CUDA as CUDA C++. */
export async function compileKernels(device: Device): Promise<Program> {
  const read = (name: string) => readFile(new URL(`../../kernels/${name}`, import.meta.url), 'utf8');
  const language = device.info.backend;
  const prelude = language === 'cuda' ? await read('as-cuda.h') : '';
  return device.compile(prelude + (await read('kernels.cl')), { language });
}

/** A stream with `batchLaunches`, or undefined if the copy of the package that is measured never reads that option. */
export function createBatchingStream(device: Device): Stream | undefined {
  let isKnown = false;
  const options = {
    name: 'batching',
    get batchLaunches() {
      isKnown = true;
      return true;
    },
  };
  const stream = device.createStream(options);
  return isKnown ? stream : void stream.close();
}

/** Compiles the kernels. What this makes is freed with the device. */
export async function loadWorkload(device: Device) {
  const program = await compileKernels(device);
  const empty = program.kernel('empty', []);
  const accumulate = program.kernel('accumulate', ['i32*', 'const i32*', 'const i32*']);
  const stepAdd = program.kernel('step_add', ['u32*', 'const i32*', 'const i32*', 'u32']);
  const stepXor = program.kernel('step_xor', ['u32*', 'const i32*', 'const i32*', 'u32']);
  const spin = program.kernel('spin', ['u32*', 'u32']);
  const stream = device.createStream();
  const word = (value: number) => {
    const buffer = device.alloc('i32', 1);
    stream.fill(buffer, value);
    return buffer;
  };
  const [sum, a, b] = [word(0), word(FACTOR_A), word(FACTOR_B)];
  const total = device.alloc('u32', 1);
  stream.fill(total, 0);
  const state = device.alloc('u32', 2);
  const launchSpin = (ticks: number) => stream.launch(spin, ONE_THREAD, [state, ticks]);

  const { id, backend } = device.info;
  const rate = ticksPerMs.get(id) ?? (backend === 'cuda' ? 1e6 : await measureTicksPerMs(launchSpin));
  ticksPerMs.set(id, rate);
  await stream.fill(state, 0);
  let spins = 0;

  /** The argument that makes `spin` last this long. */
  const ticks = (ms: number) => Math.round(ms * rate);

  return {
    stream,
    kernels: { empty, accumulate },
    buffers: { sum, a, b },
    ticks,

    /** A new buffer for `accumulate` to add to. */
    newSum: () => word(0),

    /** Launches the kernel with three buffer arguments. */
    accumulate: (on: Stream = stream, into: DeviceBuffer<'i32'> = sum) =>
      on.launch(accumulate, ONE_THREAD, [into, a, b]),

    /** Launches `step_add` and `step_xor` in turn, each with three buffers and its number. */
    launchSteps(on: Stream, count: number): void {
      for (let k = 0; k < count; k++) on.launch(k % 2 ? stepXor : stepAdd, ONE_THREAD, [total, a, b, k]);
    },

    /** Throws unless the launches of one `launchSteps` all ran, in order. Their result is then cleared. */
    async checkSteps(count: number): Promise<void> {
      let x = 0;
      for (let k = 0; k < count; k++) {
        x = k % 2 ? Math.imul(x ^ k, FACTOR_B) + FACTOR_A : Math.imul(x, FACTOR_B) + FACTOR_A + k;
      }
      strictEqual((await stream.read(total))[0], x >>> 0);
      await stream.fill(total, 0);
    },

    /** Occupies the stream for this long. */
    spin(ms: number): GpuEvent {
      spins++;
      return launchSpin(ticks(ms));
    },

    /** Throws unless `accumulate` ran this often on each element of the buffer, which is then cleared. */
    async checkSum(launches: number, buffer: DeviceBuffer<'i32'> = sum): Promise<void> {
      for (const value of await stream.read(buffer)) strictEqual(value, launches * FACTOR_A * FACTOR_B);
      await stream.fill(buffer, 0);
    },

    /** Throws unless every `spin` so far has run. */
    async checkSpins(): Promise<void> {
      strictEqual((await stream.read(state))[0], spins);
    },
  };
}
