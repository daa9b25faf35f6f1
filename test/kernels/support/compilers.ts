import { afterAll, describe, onTestFinished, vi } from 'vitest';
import { withNvidiaCompiler } from '../../../packages/core/dist/compile/nvidia-opencl.js';
import { openNvrtc } from '../../../packages/core/dist/compile/nvrtc.js';
import { parseOptions } from '../../../packages/core/dist/compile/options.js';
import { condaPrefix } from '../../support/conda.ts';
import { devices, openForTest } from '../../support/devices.ts';

/** What the tests that only compile take for their device: an H100 under a driver of CUDA 13. */
export const TARGET = { driverVersion: 13_000, architecture: 90 };

if (condaPrefix) process.env.CONDA_PREFIX ??= condaPrefix;

/** The NVRTC of this machine, or else of the tests' conda environment. It compiles without a GPU. */
export const nvrtc = await openNvrtc(TARGET).catch((error) => {
  if (process.env.CI) throw error;
});

/** Sets an environment variable until the running test ends. */
export function setEnv(name, value) {
  vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

let keptOpen = false;
const fileEnded = new Promise((resolve) => afterAll(() => resolve(undefined)));

/** Keeps the driver's compiler open until the file's tests end, since opening it for each would take most of their time. */
function keepCompilerOpen(device) {
  if (keptOpen) return;
  keptOpen = true;
  withNvidiaCompiler(device.engine.connection.traits.uuid, () => fileEnded).catch(() => {});
}

/** A device with a stream, and `run`, which compiles a kernel named `k`, launches it, and reads its first argument. */
export async function bench(info, compiler = undefined) {
  setEnv('GPU_STREAMS_OPENCL_COMPILER', compiler);
  const device = await openForTest(info);
  if (info.backend === 'cuda' && compiler !== 'rewrite') keepCompilerOpen(device);
  const stream = device.createStream();
  async function run(source, first, { config = { grid: 1, block: 1 }, args = [], ...options } = {}) {
    const kernel = (await device.compile(source, options)).kernel('k');
    const out = stream.upload(first);
    stream.launch(kernel, config, [out, ...args]);
    return [...(await stream.read(out))];
  }
  return { device, stream, run };
}

/** Declares a suite for each way to compile OpenCL C: once on an OpenCL device, and twice on a CUDA device. */
export function onEachCompiler(title, body) {
  for (const info of devices) {
    for (const compiler of info.backend === 'cuda' ? ['driver', 'rewrite'] : ['driver']) {
      describe(`${title} on ${info.id} (${info.name}), through the ${compiler}`, () => {
        body({ info, rewrites: compiler === 'rewrite', open: () => bench(info, compiler) });
      });
    }
  }
}

/** What `device.compile` hands to the compilers, for tests that call them directly. */
export function requestOf(source, options = [], headers = {}) {
  return { source, options: parseOptions(options, false), headers: new Map(Object.entries(headers)) };
}
