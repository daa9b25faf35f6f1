import type { Device } from 'gpu-streams';
import type { ForeignDevice } from '#foreign';
import type { NativePlacement } from '#native';
import type { LoadModelOptions } from '../options.js';
import type { Signature } from '../signature.js';

/** Says that a model is ONNX, whatever its file holds. */
export interface OnnxSource {
  /** The model, which the path then only names and gives a folder. */
  bytes?: Uint8Array;
  /** Only for a graph that we have written: the files of its weights. It is replayed, and its caller checks its indices. */
  files?: { name: string; path: string }[];
}

/** What a runtime is asked to load. */
export interface LoadRequest {
  path: string;
  onnx: OnnxSource | undefined;
  device: Device;
  native: ForeignDevice;
  placement: NativePlacement;
  options: LoadModelOptions;
}

/** A model that a runtime has loaded. */
export interface LoadedModel {
  /** Its id in the addon. */
  id: number;
  /** Reads its signature, or throws why it cannot be run. */
  describe(): Signature;
}
