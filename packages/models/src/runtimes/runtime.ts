import type { Device } from 'gpu-streams';
import type { ForeignDevice } from '#foreign';
import type { NativePlacement } from '#native';
import type { LoadModelOptions } from '../options.js';
import type { Signature } from '../signature.js';

/** What a runtime is asked to load. */
export interface LoadRequest {
  path: string;
  /** An ONNX model that stands for the file. */
  bytes: Uint8Array | undefined;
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
