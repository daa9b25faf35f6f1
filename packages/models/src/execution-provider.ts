// A back end for onnxruntime-common, the interface that onnxruntime-node and transformers.js run their models through.

import type { Device } from 'gpu-streams';
import { foreignDevice } from '#foreign';
import { checkOptions, GpuError, isObject, type TypedArray, wrongType } from '#support';
import { loadFrom } from './load.js';
import { Model } from './model.js';
import type { LoadModelOptions } from './options.js';
import type { Port } from './signature.js';

const NAME = 'gpu-streams';
/** Keeps a back end out of those that a session tries when it names none. */
const ONLY_BY_NAME = -1;

/** What `registerExecutionProvider` needs of the module onnxruntime-node. */
export interface BackendRegistry {
  /** Adds a back end. */
  registerBackend(name: string, backend: never, priority: number): void;
  /** The class of its tensors. */
  Tensor: new (
    type: never,
    data: never,
    dims: number[],
  ) => object;
}

interface Tensor {
  type: string;
  data: TypedArray;
  dims: readonly number[];
}

interface SessionOptions {
  intraOpNumThreads?: number;
  externalData?: readonly unknown[];
}

interface Target {
  device: Device;
  options: LoadModelOptions;
}

/** A name can be registered only once, so a later call changes what the first one's back end uses. */
const targets = new WeakMap<BackendRegistry['registerBackend'], Target>();

/**
 * Makes `executionProviders: ['gpu-streams']` run a session on `device`, off the event loop, in onnxruntime-node and so
 * in transformers.js. A later call changes the device of later sessions.
 *
 * @param ort The module onnxruntime-node, in the copy that makes the sessions.
 * @param options What each session is loaded with.
 * @throws A `TypeError` for a wrong argument, and `CLOSED`.
 * @example
 * registerExecutionProvider(ort, device);
 * const session = await ort.InferenceSession.create('model.onnx', { executionProviders: ['gpu-streams'] });
 */
export function registerExecutionProvider(
  ort: BackendRegistry,
  device: Device,
  options?: Pick<LoadModelOptions, 'library' | 'provider' | 'replay' | 'tf32' | 'threads'>,
): void {
  if (!isObject(ort) || typeof ort.registerBackend !== 'function')
    throw wrongType('ort', 'the module onnxruntime-node', ort);
  foreignDevice('registerExecutionProvider', device);
  const keys = ['library', 'provider', 'replay', 'tf32', 'threads'];
  const target = { device, options: { ...checkOptions('registerExecutionProvider', options, keys) } };
  const isRegistered = targets.has(ort.registerBackend);
  targets.set(ort.registerBackend, target);
  if (isRegistered) return;
  const backend = {
    init: async () => {},
    createInferenceSessionHandler: async (file: string | Uint8Array, session: SessionOptions = {}) =>
      handlerFor(ort, await load(targets.get(ort.registerBackend) ?? target, file, session)),
  };
  ort.registerBackend(NAME, backend as never, ONLY_BY_NAME);
}

async function load({ device, options }: Target, file: string | Uint8Array, session: SessionOptions) {
  if (session.externalData?.some((entry) => typeof entry !== 'string')) {
    const remedy = "Give the model's path, with its weights beside it";
    throw new GpuError('UNSUPPORTED', `${NAME} takes no weights from externalData`, { remedy });
  }
  const settings = { ...options, threads: session.intraOpNumThreads || options.threads };
  if (typeof file === 'string') return loadFrom(device, file, {}, settings);
  return loadFrom(device, 'model.onnx', { bytes: file }, settings);
}

function handlerFor(ort: BackendRegistry, model: Model) {
  const { inputs, optionalInputs, outputs } = Model.signatureOf(model);
  const types = new Map(
    [...inputs, ...optionalInputs, ...outputs].map(({ name, type }) => [name, type?.name]),
  );

  /** A `Float16Array` holds the same bits as the `Uint16Array` that a buffer of f16 takes. */
  const inputOf = ([name, { type, data, dims }]: [string, Tensor]) => {
    if (type !== (types.get(name) ?? type))
      throw wrongType(`the type of input ${name}`, `'${types.get(name)}'`, type);
    const values = type === 'float16' ? new Uint16Array(data.buffer, data.byteOffset, data.length) : data;
    return [name, { data: values, shape: dims }];
  };

  return {
    inputNames: inputs.map(({ name }) => name),
    outputNames: outputs.map(({ name }) => name),
    inputMetadata: inputs.map(metadataOf),
    outputMetadata: outputs.map(metadataOf),
    async run(feeds: Record<string, Tensor>, fetches: Record<string, Tensor | null>) {
      const results = await model.predict(Object.fromEntries(Object.entries(feeds).map(inputOf)));
      const wanted = Object.entries(results).filter(([name]) => Object.hasOwn(fetches, name));
      const tensors = wanted.map(([name, { data, shape }]) => {
        const tensor = new ort.Tensor(types.get(name) as never, data as never, [...shape]) as Tensor;
        return [name, fillIn(name, fetches[name], tensor)];
      });
      return Object.fromEntries(tensors);
    },
    dispose: () => model.close(),
    startProfiling() {},
    endProfiling() {},
  };
}

/** Copies a result into the tensor that the caller has given for it, if any. */
function fillIn(name: string, given: Tensor | null | undefined, result: Tensor): Tensor {
  if (!given) return result;
  const describe = ({ type, dims }: Tensor) => `${type} [${dims.join(', ')}]`;
  if (describe(given) !== describe(result))
    throw new RangeError(
      `Expected the tensor for output ${name} to be ${describe(result)}, but got ${describe(given)}`,
    );
  given.data.set(result.data as never);
  return given;
}

function metadataOf({ name, type, axes = [] }: Port) {
  const shape = axes.map((axis) => (typeof axis === 'number' ? axis : (axis.name ?? '')));
  return { name, isTensor: true, type: type?.name, shape };
}
