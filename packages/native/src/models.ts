declare const kind: unique symbol;

/** An element type, in the runtime's own numbering, and a shape. */
export interface NativeLayout {
  type: number;
  shape: readonly number[];
}

/** Row-major memory, which the caller keeps until the run's work has ended. */
export interface NativeTensor extends NativeLayout {
  /** An array only for a run on the host, with the stream 0. */
  pointer: bigint | ArrayBufferView;
  bytes: number;
  /** The strides that the model was compiled for. Empty if they are row-major. */
  modelStrides: readonly number[];
  /** Its place among the model's inputs, or outputs. */
  port: number;
  /** Of an input: whether the caller wants what the model writes to it. */
  isUpdated: boolean;
}

/** An input or output of an ONNX model. A free axis has the size -1, and its name may be empty. */
export interface NativePort {
  name: string;
  /** 0 for anything but a tensor. */
  type: number;
  shape?: number[];
  axisNames: string[];
  /** Whether the model has a value for this input. Such inputs come last. */
  isOptional: boolean;
}

/** ONNX Runtime gives the ports. PyTorch gives the trees: JSON that says how arguments and results are nested. */
export interface NativeModel {
  id: number;
  inputs: NativePort[];
  outputs: NativePort[];
  inputTree: string;
  outputTree: string;
  /** The type of each operator that runs on the host instead of CUDA, where the runtime tells. */
  hostOperators?: string[];
}

/** The values that a tensor of indices may hold, which include 0. `what` names it, and `width` is in bytes. */
export interface NativeIndexRule {
  what: string;
  min: number;
  max: number;
  width: number;
  isSigned: boolean;
}

/** What the model's file tells of how it may be run. */
export interface NativeRules {
  /** By port. An input that the model may change is copied first, unless it `isUpdated`. */
  inputs: { isChanged: boolean; indices: NativeIndexRule | undefined }[];
  /** For the runtime's last outputs, which are indices that the model computes. Runs check them, and leave them out. */
  computedIndices: NativeIndexRule[];
  mayReplay: boolean;
}

/** An ONNX model to load. */
export interface NativeOnnxSource {
  /** The parts of one ModelProto, in order. */
  parts: Uint8Array[];
  /** The files of its external weights, by the names that it gives them. */
  files: { name: string; path: string }[];
  folder: string;
  /** 0 for the runtime's own choice. */
  threads: number;
  tf32: boolean;
}

/** Where a model computes. */
export interface NativePlacement {
  /** The CUDA device's ordinal, or -1 for the host. */
  ordinal: number;
  /** Whether the device's buffers must be copied to the host and back. */
  staged: boolean;
}

/** An unpacked .pt2 file. The model takes over its folder, and removes it. */
export interface NativeTorchPackage {
  folder: string;
  library: string;
  /** Whether the model calls operators that have no C function. */
  usesDispatcher: boolean;
  outputCount: number;
}

/** Outputs that are still in the runtime's memory. They must be passed to `deliverOutputs`, once. */
export interface NativeOutputs {
  layouts: NativeLayout[];
  handle: { readonly [kind]: 'outputs' };
}

/**
 * The part of the addon that cpp/models implements. Each model has a thread, which makes its calls in order.
 * `slow` shuts the driver's gates meanwhile, for a call that may load modules or free memory on CUDA.
 */
export interface ModelsAddon {
  /** A process can hold only one libtorch. */
  openLibtorch(folder: string, slow: boolean): Promise<void>;
  openOnnxRuntime(library: string): Promise<void>;
  openOnnxCudaProvider(library: string): Promise<void>;
  /** Loads the first of these that loads, so that another library which asks for its name gets it. */
  preloadLibrary(candidates: string[]): Promise<void>;
  loadTorchModel(
    device: number,
    placement: NativePlacement,
    unpacked: NativeTorchPackage,
  ): Promise<NativeModel>;
  loadOnnxModel(
    device: number,
    placement: NativePlacement,
    library: string,
    source: NativeOnnxSource,
  ): Promise<NativeModel>;
  /** Once, before the first run. */
  setModelRules(model: number, rules: NativeRules): void;
  /**
   * Runs a model, or on CUDA enqueues it. Resolves with nothing if the outputs fit `expected` and were put there.
   * For an index out of range it rejects with the operation `checkIndices`. `isNew` is for shapes that have not run.
   */
  runModel(
    model: number,
    stream: bigint,
    inputs: NativeTensor[],
    expected: NativeTensor[],
    isNew: boolean,
  ): Promise<NativeOutputs | undefined>;
  /** Copies outputs to `targets` if they fit, and frees them. */
  deliverOutputs(handle: NativeOutputs['handle'], targets: NativeTensor[]): Promise<void>;
  modelCounters(model: number): { runs: number; replays: number; graphs: number; deviceBytes: number };
  /** Drops the model's graphs, and gives its idle working memory back to the driver. */
  trimModel(model: number): Promise<void>;
  /** Only once the model's runs have ended. */
  releaseModel(model: number, slow: boolean): Promise<void>;
}
