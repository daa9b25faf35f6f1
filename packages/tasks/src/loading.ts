// What loading any task involves.

import { fileURLToPath } from 'node:url';
import type { Device } from 'gpu-streams';
import type { Model } from 'gpu-streams/models';
import { loadOps, type Ops } from 'gpu-streams/ops';
import { foreignDevice } from '#foreign';
import {
  abortable,
  checkChoice,
  checkInteger,
  checkOptionalFunction,
  checkOptions,
  checkSignal,
  checkString,
  expectation,
  finishAll,
  GpuError,
  inContext,
  Parts,
  wrongType,
} from '#support';
import { Folder } from './folder/folder.js';
import { computesOnCuda, type Network } from './networks/choose.js';
import type { TaskOptions } from './options.js';

const OPTIONS = ['revision', 'file', 'dtype', 'provider', 'maxLength', 'onProgress', 'signal'];

export interface Loading<Options> {
  devices: readonly Device[];
  folder: Folder;
  options: Options;
  /** Gets all that the task must close. */
  parts: Parts;
}

/** Checks the arguments that all tasks share, and gives the errors of `build` the model's name. */
export async function loadTask<Options extends TaskOptions, Task>(
  [operation, ...ownOptions]: readonly [string, ...string[]],
  [device, model, given]: readonly [unknown, unknown, Options | undefined],
  build: (loading: Loading<Options>) => Promise<Task>,
): Promise<Task> {
  const devices = [device].flat() as Device[];
  if (devices.length === 0)
    throw new RangeError(expectation('device', 'a Device, or a list of at least one', device));
  for (const each of devices) foreignDevice(operation, each);
  const name = checkModel(model);
  const options = { ...checkOptions(operation, given, [...OPTIONS, ...ownOptions]) } as Options;
  checkTaskOptions(options);
  options.signal?.throwIfAborted();

  const parts = new Parts();
  const loading = Folder.open(name, options).then((folder) => build({ devices, folder, options, parts }));
  try {
    return await abortable(loading, options.signal);
  } catch (error) {
    const closing = loading.catch(() => {}).then(() => parts[Symbol.asyncDispose]());
    if (options.signal?.aborted) throw error;
    await closing;
    const isOfFiles =
      error instanceof GpuError
        ? !['CLOSED', 'DEVICE_FAULT'].includes(error.code)
        : 'syscall' in Object(error);
    if (!isOfFiles) throw error;
    throw inContext(
      error instanceof GpuError ? error.code : 'BAD_DATA',
      `Cannot load ${name}`,
      error,
      operation,
    );
  }
}

/** Gives a model's folder or Hub id as a string. */
export function checkModel(model: unknown): string {
  if (typeof model !== 'string' && !(model instanceof URL))
    throw wrongType('model', "a folder's path or a Hub id", model);
  return model instanceof URL ? fileURLToPath(model) : model;
}

export function checkTaskOptions({
  revision,
  file,
  dtype,
  provider,
  maxLength,
  onProgress,
  signal,
}: TaskOptions): void {
  if (revision !== undefined && !/^\w(?!.*\.\.)[\w./-]*$/.test(checkString('revision', revision)))
    throw new RangeError(expectation('revision', 'a branch, a tag or a commit', revision));
  if (file !== undefined) checkString('file', file);
  if (dtype !== undefined) checkChoice('dtype', dtype, ['f16', 'f32']);
  if (provider !== undefined) checkChoice('provider', provider, ['cpu', 'cuda']);
  if (maxLength !== undefined) checkInteger('maxLength', maxLength, 1);
  checkOptionalFunction('onProgress', onProgress);
  checkSignal(signal);
}

/** A network on one device. */
export interface Placed {
  device: Device;
  onCuda: boolean;
  model: Model;
  ops: Ops;
}

export function placeOnDevices(
  { devices, options, parts }: Loading<TaskOptions>,
  network: Network,
): Promise<Placed[]> {
  const { provider, signal } = options;
  return finishAll(
    devices.map(async (device) => {
      const loading = (async () => parts.own(await network.load(device, { provider, signal })))();
      const [model, ops] = (await finishAll<Model | Ops>([loading, loadOps(device)])) as [Model, Ops];
      return { device, onCuda: computesOnCuda(device, provider), model, ops };
    }),
  );
}

/** The error for a result that is not finite. */
export function notFinite(operation: string): GpuError {
  return new GpuError('OVERFLOW', "The model's result is not finite", {
    operation,
    remedy: "Its values may be too large for f16, so load it with dtype: 'f32'",
    option: 'dtype',
  });
}
