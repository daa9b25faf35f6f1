// Picks what runs a folder's network: a graph of our own over its safetensors, or else its ONNX file.

import { isAbsolute } from 'node:path';
import type { Device } from 'gpu-streams';
import { type LoadModelOptions, loadModel, type Model } from 'gpu-streams/models';
import { loadFrom } from '#models';
import { isGpuError, show } from '#support';
import { type Folder, requireOneOf, type Settings, unsupported } from '../folder/folder.js';
import { bert } from './bert.js';
import { distilbert } from './distilbert.js';
import { type Architecture, checkArchitecture, type EncoderOptions, writeEncoder } from './encoder.js';
import { roberta } from './roberta.js';
import { Weights } from './weights.js';

const ARCHITECTURES: Record<string, (config: Settings) => Architecture> = {
  bert,
  camembert: roberta,
  distilbert,
  roberta,
  'xlm-roberta': roberta,
};

export interface NetworkRequest {
  folder: Folder;
  config: Settings;
  /** As Hugging Face's exporter names it. */
  task: 'feature-extraction' | 'text-classification' | 'image-classification';
  labelCount: number | undefined;
  file: string | undefined;
  dtype: 'f16' | 'f32' | undefined;
}

/** A network that can be loaded on any device. */
export interface Network {
  /** Only for a graph of our own. */
  architecture: Architecture | undefined;
  load(device: Device, options: LoadModelOptions): Promise<Model>;
}

export function computesOnCuda({ info }: Device, provider: LoadModelOptions['provider']): boolean {
  return info.backend === 'cuda' && provider !== 'cpu';
}

export async function chooseNetwork(request: NetworkRequest): Promise<Network> {
  const { folder, config, task, file } = request;
  if (file !== undefined)
    return fromFile(request, isAbsolute(file) ? file : await requireWithWeights(folder, file), file);
  let reason: string;
  try {
    const architecture = architectureOf(config);
    const weights = await folder.find('model.safetensors');
    if (weights) return ownGraph(request, architecture, await Weights.open(weights));
    reason = `${folder.lacks} model.safetensors`;
  } catch (error) {
    if (!isGpuError(error, 'UNSUPPORTED')) throw error;
    reason = error.reason;
  }
  for (const name of ['onnx/model.onnx', 'model.onnx'])
    if (await folder.find(name)) return fromFile(request, await requireWithWeights(folder, name), name);
  throw unsupported(
    `${reason}, and ${folder.lacks} ONNX file`,
    `Export one with: pip install 'optimum-onnx[onnxruntime]' pillow && optimum-cli export onnx --model ${show(folder.name)} --task ${task} exported` +
      '. Then give the full path of exported/model.onnx as the option file, or to a command as --file',
    'file',
  );
}

/** Throws `UNSUPPORTED` for settings that our own graph would not honour. */
function architectureOf(config: Settings): Architecture {
  const type = String(config.model_type);
  const read = Object.hasOwn(ARCHITECTURES, type) ? ARCHITECTURES[type] : undefined;
  if (!read) throw unsupported(`the architecture ${show(config.model_type)} is not built in`);
  for (const key of ['is_decoder', 'add_cross_attention']) requireOneOf(config, key, false);
  for (const key of ['pruned_heads', 'quantization_config', 'auto_map']) requireOneOf(config, key, {});
  requireOneOf(config, 'is_causal', false);
  return checkArchitecture(read(config));
}

function ownGraph(
  { labelCount, dtype }: NetworkRequest,
  architecture: Architecture,
  weights: Weights,
): Network {
  return {
    architecture,
    load(device, options) {
      const isPacked = computesOnCuda(device, options.provider);
      if (dtype === 'f16' && !isPacked) throw unsupported("the dtype 'f16' is only for CUDA");
      const settings: EncoderOptions = { isPacked, labelCount, dtype: dtype ?? (isPacked ? 'f16' : 'f32') };
      return writeEncoder(architecture, weights, settings).load(device, options);
    },
  };
}

/** A .pt2 file is native code, so a file is taken for one only if the caller has named it as one. */
function fromFile({ dtype }: NetworkRequest, path: string, name: string): Network {
  if (dtype === 'f16')
    throw unsupported(`it runs ${show(name)} in that file's own precision`, "Leave out dtype: 'f16'");
  return {
    architecture: undefined,
    load: (device, options) =>
      name.endsWith('.pt2')
        ? loadModel(device, path, options)
        : loadFrom(device, path, {}, { ...options, tf32: dtype !== 'f32' }),
  };
}

/** Exporters put the weights of a large model into files beside it, which must be downloaded too. */
async function requireWithWeights(folder: Folder, file: string): Promise<string> {
  await folder.find(`${file}.data`);
  for (let part = 0; await folder.find(`${file}_data${part > 0 ? `_${part}` : ''}`); part++);
  return folder.require(file);
}
