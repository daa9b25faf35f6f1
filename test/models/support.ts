import { execFile, execFileSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { globSync } from 'glob';
import { dtypes } from 'gpu-streams';
import { loadModel, probeRuntimes } from 'gpu-streams/models';
import { describe, expect, test } from 'vitest';
import { range } from '../conformance/support/rig.ts';
import { condaPrefix, pythonEnv, pythonWith } from '../support/conda.ts';
import { devices, openForTest } from '../support/devices.ts';
import { isThorough } from '../support/thorough.ts';

const MAKE = fileURLToPath(new URL('../../scripts/models/make.py', import.meta.url));

/** Points the library, and this process's children, at an ONNX Runtime: onnxruntime-node's, or else Python's. */
function findOnnxRuntime() {
  try {
    const folder = join(createRequire(import.meta.url).resolve('onnxruntime-node/package.json'), '..');
    if (globSync(`bin/*/linux/${process.arch}/libonnxruntime.so*`, { cwd: folder }).length > 0) return true;
  } catch {
    // Python may have it.
  }
  const python = pythonWith('onnxruntime');
  if (!python) return false;
  const where = "import importlib.util as u; print(u.find_spec('onnxruntime').submodule_search_locations[0])";
  process.env.GPU_STREAMS_ONNXRUNTIME = join(
    execFileSync(python, ['-c', where], { encoding: 'utf8' }).trim(),
    'capi',
  );
  return true;
}

/** Makes the environment that has PyTorch the active one. */
function findPyTorch() {
  const python = pythonWith('torch');
  if (python && python !== 'python3')
    Object.assign(process.env, { VIRTUAL_ENV: '', CONDA_PREFIX: condaPrefix });
  return python;
}

/**
 * The paths of models by name, or undefined without their runtime. `target` is 'onnx', or the device that PyTorch
 * compiles for. Call this as a test file loads, where no time limit applies: the first compilation takes minutes.
 */
export async function makeModels(target, ...names) {
  if (target !== 'onnx' && !isThorough) return undefined;
  const python = target === 'onnx' ? findOnnxRuntime() && pythonWith('onnx') : findPyTorch();
  if (!python || (target === 'cuda' && (python !== 'python3' || !hasCudaTorch()))) return undefined;
  const made = await promisify(execFile)(python, [MAKE, target, ...names], { env: pythonEnv() });
  const folders = JSON.parse(made.stdout);
  const file = target === 'onnx' ? 'model.onnx' : 'model.pt2';
  return Object.fromEntries(names.map((name) => [name, join(folders[name], file)]));
}

/** The folder of the trained all-MiniLM-L6-v2, or undefined where it cannot be downloaded. CI requires it. */
export async function fetchMinilm() {
  try {
    return JSON.parse((await promisify(execFile)('python3', [MAKE, 'hub', 'minilm'])).stdout).minilm;
  } catch (error) {
    if (process.env.CI) throw error;
    return undefined;
  }
}

/** Whether ONNX Runtime's CUDA provider loads. */
export const hasCudaProvider =
  devices.some(({ backend }) => backend === 'cuda') &&
  findOnnxRuntime() &&
  (await probeRuntimes({ cuda: true })).at(-1).available;

function hasCudaTorch() {
  const check = `
import importlib.util as u, os
print(os.path.exists(u.find_spec('torch').submodule_search_locations[0] + '/lib/libtorch_cuda.so'))`;
  return execFileSync('python3', ['-c', check], { encoding: 'utf8' }).startsWith('True');
}

/**
 * Declares a suite for each target, and each device that its models run on. 'onnx' is for the CPU and for the CUDA
 * provider, and 'onnx-cuda' for that alone. `body` gets the `target`, the device's `info`, the models' `paths`, the
 * `options` that load them there, whether they compute `onCuda`, and `setUp`. A suite that lacks its runtime is
 * skipped, and says so.
 */
export async function withModels(title, targets, names, body) {
  const places = [targets].flat().flatMap((target) => (target === 'onnx' ? [target, 'onnx-cuda'] : target));
  const made = places.map(async (place) => {
    const [target, onCuda] = [place.replace('-cuda', ''), place.endsWith('cuda')];
    const suitable = devices.filter(({ backend }) => !onCuda || backend === 'cuda');
    const canRun = suitable.length > 0 && (place !== 'onnx-cuda' || hasCudaProvider);
    return { target, onCuda, suitable, paths: canRun ? await makeModels(target, ...names) : undefined };
  });
  for (const models of await Promise.all(made)) declareSuites(title, names, body, models);
}

function declareSuites(title, names, body, { target, onCuda, suitable, paths }) {
  const kind = `${target === 'onnx' ? 'ONNX' : 'PyTorch'} for ${onCuda ? 'cuda' : 'cpu'}`;
  const runtime = target === 'onnx' || isThorough ? 'that runtime' : 'GPU_STREAMS_TEST_ALL=1';
  if (!paths) return test.skip(`${title}, ${kind}: needs ${suitable.length > 0 ? runtime : 'a CUDA device'}`);

  for (const info of suitable) {
    const options = !onCuda && info.kind !== 'cpu' ? { provider: 'cpu' } : {};
    async function setUp(name = names[0], loadOptions = {}, deviceOptions = {}) {
      const device = await openForTest(info, deviceOptions);
      const model = await loadModel(device, paths[name], { ...options, ...loadOptions });
      return { device, model, stream: device.createStream(), other: device.createStream() };
    }
    describe(`${title}, ${kind}, on ${info.id} (${info.name})`, () =>
      body({ target, onCuda, info, paths, options, setUp }));
  }
}

/** A new buffer whose element `i` is `valueAt(i)`. */
export function tensor(stream, dtype, shape, valueAt = () => 0) {
  const buffer = stream.device.alloc(dtype, shape);
  const convert = dtype === 'i64' ? BigInt : Number;
  stream.write(buffer, dtypes[dtype].Array.from(range(buffer.length, (i) => convert(valueAt(i)))));
  return buffer;
}

/** A buffer's dtype, shape and values, to compare. */
export async function contentsOf(stream, buffer) {
  return {
    dtype: buffer.dtype,
    shape: buffer.shape,
    values: Array.from(await stream.read(buffer), (value) => Number(value) + 0),
  };
}

export const allContentsOf = (stream, buffers) =>
  Promise.all(buffers.map((buffer) => contentsOf(stream, buffer)));

/** Inputs for the model `mixed`, and its outputs as worked out here. */
export function mixedCase(stream, batch = 3, length = 2, seed = 0) {
  const xAt = (i) => ((i * 7 + seed) % 23) * 9 - 150;
  const idAt = (i) => (i * 3 + seed) % 10;
  const maskAt = (row) => Number((row + seed) % 3 !== 1);
  const sum = (count, valueAt) => range(count, valueAt).reduce((a, b) => a + b, 0);
  const feature = (row, k) => xAt(4 * row + k) + sum(length, (at) => 4 * idAt(row * length + at) + k);
  const y = (row, column) => sum(4, (k) => feature(row, k) * (3 * k + column - 6));
  const yAt = (i) => y(Math.floor(i / 3), i % 3);
  return {
    inputs: [
      tensor(stream, 'f32', [batch, 4], xAt),
      tensor(stream, 'i64', [batch, length], idAt),
      tensor(stream, 'u8', [batch], maskAt),
    ],
    expected: [
      {
        dtype: 'f32',
        shape: [3, batch],
        values: range(3 * batch, (i) => y(i % batch, Math.floor(i / batch))),
      },
      {
        dtype: 'u8',
        shape: [batch, 3],
        values: range(3 * batch, (i) => Number(yAt(i) > 0) * maskAt(Math.floor(i / 3))),
      },
      { dtype: 'f32', shape: [batch, 4], values: range(4 * batch, xAt) },
      { dtype: 'f32', shape: [], values: [sum(3 * batch, yAt)] },
    ],
  };
}

/** Matches a GpuError by its code and message. */
export const refusal = (code, message) =>
  expect.objectContaining({ name: 'GpuError', code, message: expect.stringMatching(message) });
