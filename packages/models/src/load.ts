import { open } from 'node:fs/promises';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Device } from 'gpu-streams';
import { foreignDevice } from '#foreign';
import { addon, type NativePlacement } from '#native';
import {
  abortable,
  checkChoice,
  checkFlag,
  checkInteger,
  checkOptions,
  checkSignal,
  checkString,
  closedError,
  GpuError,
  INTERNAL,
  inContext,
  messageOf,
  wrongType,
} from '#support';
import type { Format } from './element-types.js';
import { refusal } from './errors.js';
import { Model } from './model.js';
import type { LoadModelOptions } from './options.js';
import { rulesOf } from './rules.js';
import type { LoadRequest, OnnxSource } from './runtimes/runtime.js';
import { RUNTIMES } from './runtimes/table.js';
import { Session } from './session.js';
import { checkNoOpenAxes, nameAxes } from './signature.js';

const OPTIONS = ['library', 'provider', 'axes', 'contiguous', 'replay', 'tf32', 'threads', 'name', 'signal'];
const MAX_THREADS = 1024;

/**
 * Loads a PyTorch package from `torch._inductor.aoti_compile_and_package`, or an ONNX model, off the event loop.
 * A .pt2 file is native code, so load only one that you trust.
 *
 * @param device Where the model's inputs and outputs lie, and by default where it computes.
 * @param path The .pt2 or .onnx file.
 * @throws Rejects with `BAD_DATA` for a missing or corrupt file, `WRONG_DEVICE` for a model that was compiled for
 * another device, and `UNSUPPORTED`, with the remedy, for a missing runtime or a model that cannot be run exactly.
 * @example
 * await using model = await loadModel(device, 'resnet50.pt2');
 */
export async function loadModel(
  device: Device,
  path: string | URL,
  options?: LoadModelOptions,
): Promise<Model> {
  foreignDevice('loadModel', device);
  if (typeof path !== 'string' && !(path instanceof URL)) throw wrongType('path', 'a string or a URL', path);
  return loadFrom(device, path instanceof URL ? fileURLToPath(path) : path, undefined, options);
}

/** As `loadModel`, for the package's other parts. */
export async function loadFrom(
  device: Device,
  file: string,
  onnx: OnnxSource | undefined,
  options: LoadModelOptions | undefined,
): Promise<Model> {
  const native = foreignDevice('loadModel', device);
  const settings = checkLoadOptions(options);
  settings.signal?.throwIfAborted();

  const placement = placementOf(device, settings.provider);
  const loading = load({ path: resolve(file), onnx, device, native, placement, options: settings }).catch(
    (error) => {
      if (!(error instanceof GpuError) || error.code === 'CLOSED' || error.code === 'DEVICE_FAULT')
        throw error;
      throw inContext(error.code, `Cannot load ${file}`, error, 'loadModel');
    },
  );
  try {
    return await abortable(loading, settings.signal);
  } catch (error) {
    loading.then((late) => late.close()).catch(() => {});
    throw error;
  }
}

function checkLoadOptions(options: LoadModelOptions | undefined): LoadModelOptions {
  const checked = { ...checkOptions('loadModel', options, OPTIONS) };
  const { library, provider, threads, name, signal } = checked;
  for (const flag of ['contiguous', 'replay', 'tf32'] as const) checkFlag(flag, checked[flag], false);
  if (library !== undefined) checkString('library', library);
  if (provider !== undefined) checkChoice('provider', provider, ['cpu', 'cuda']);
  if (threads !== undefined) checkInteger('threads', threads, 1, MAX_THREADS);
  if (name !== undefined) checkString('name', name);
  return { ...checked, signal: checkSignal(signal) };
}

function placementOf({ info }: Device, provider: LoadModelOptions['provider']): NativePlacement {
  if ((provider ?? info.kind) === 'cpu') return { ordinal: -1, staged: info.kind !== 'cpu' };
  if (info.backend === 'cuda') return { ordinal: Number(info.id.split(':')[1]), staged: false };
  const message = `Models run on CUDA or the CPU, and ${info.id} is not a CUDA device`;
  const remedy = "Pass { provider: 'cpu' }";
  throw new GpuError('UNSUPPORTED', message, { operation: 'loadModel', remedy, option: 'provider' });
}

async function load(request: LoadRequest): Promise<Model> {
  const { path, device, native, placement, options } = request;
  const format = request.onnx ? 'onnx' : await formatOf(path);
  const runtime = RUNTIMES[format];
  for (const { ownOptions } of Object.values(RUNTIMES).filter((other) => other !== runtime))
    for (const [name, use] of Object.entries(ownOptions))
      if (Reflect.get(options, name) !== undefined)
        throw new TypeError(`The option ${name} is only for ${use}`);
  const { id, describe } = await runtime.load(request);
  const session = new Session(id, format, native, placement);
  try {
    if (device.closed) throw closedError('device', 'loadModel');
    const signature = describe();
    if (options.axes !== undefined) signature.inputs = nameAxes(signature.inputs, options.axes);
    checkNoOpenAxes(signature.inputs);
    addon().setModelRules(id, rulesOf(signature, options.replay ?? true));
    return new Model(INTERNAL, device, path, session, signature);
  } catch (error) {
    await session.free();
    throw error;
  }
}

/** ONNX files start with no signature, so whatever is not a zip archive is left to ONNX Runtime to judge. */
async function formatOf(path: string): Promise<Format> {
  const head = await readHead(path).catch((cause) => {
    const reason = cause.code === 'EISDIR' ? 'it is a folder, not a .pt2 or .onnx file' : messageOf(cause);
    throw refusal('BAD_DATA', reason, { cause });
  });
  if (head.startsWith('PK\x03\x04')) return 'pytorch';
  if (head === '') throw refusal('BAD_DATA', 'it is empty');
  if (head.startsWith('version https://git-lfs')) {
    throw refusal('BAD_DATA', 'it is a Git LFS pointer. Run "git lfs pull" to get the model');
  }
  if (/\.safetensors$/i.test(path)) {
    const remedy = 'Export the model as .onnx or .pt2, or read the weights with loadTensors';
    throw refusal('UNSUPPORTED', 'a .safetensors file holds only weights, and no network to run', { remedy });
  }
  if (/\.(pt2?|pth)$/i.test(path)) {
    throw refusal('BAD_DATA', 'it is not a zip archive, as a package from aoti_compile_and_package is');
  }
  return 'onnx';
}

async function readHead(path: string): Promise<string> {
  const file = await open(path);
  try {
    const { buffer, bytesRead } = await file.read(Buffer.alloc(32));
    return buffer.toString('latin1', 0, bytesRead);
  } finally {
    await file.close();
  }
}
