import type { CommandOptions, DeviceBuffer, DType, TypedArray } from 'gpu-streams';

/** The options of `loadModel`. */
export interface LoadModelOptions {
  /**
   * The runtime's library, or the folder that holds it: `libtorch.so` for a .pt2 file, and `libonnxruntime.so` for
   * ONNX. Default: `GPU_STREAMS_LIBTORCH` or `GPU_STREAMS_ONNXRUNTIME`, else the PyTorch of the active Python
   * environment, or the library in the package onnxruntime-node.
   */
  library?: string | undefined;
  /** Where the model computes. With `'cpu'` on a GPU, its buffers are copied to the host and back. Default: the device. */
  provider?: 'cpu' | 'cuda' | undefined;
  /**
   * Says which free axes must be equal, besides those that the file ties. It has an array for each input, with an entry
   * for each axis. Axes of one name must be equal, and `null` leaves an axis on its own.
   */
  axes?: readonly (readonly (string | null)[])[] | undefined;
  /** For a .pt2 file that does not tell, says that it was exported from contiguous examples. Default: false. */
  contiguous?: boolean | undefined;
  /** Whether small runs on CUDA are replayed as graphs. The results are the same. Default: true. */
  replay?: boolean | undefined;
  /** For ONNX on CUDA, lets f32 products round their factors to 10 bits, which is faster. Default: false. */
  tf32?: boolean | undefined;
  /** For ONNX on the CPU, how many threads one run uses. Default: one for each core that the process may use. */
  threads?: number | undefined;
  /** For a .pt2 file with several models, the one to load. */
  name?: string | undefined;
  /** Ends the wait with the signal's reason. A model that has loaded by then is closed. */
  signal?: AbortSignal | undefined;
}

/** An input or output of a model, as far as its file tells. */
export interface TensorInfo {
  /** As the file has it, or else by position, such as `input0`. */
  readonly name: string;
  /** A boolean tensor is a `u8` buffer of 0 and 1. Null where the file does not tell. */
  readonly dtype: DType | null;
  /** A free axis is null. The whole is null where the file does not tell. */
  readonly shape: readonly (number | null)[] | null;
  /** The name of each free axis, from an ONNX file or the option `axes`, or else null. The whole is null with `shape`. */
  readonly axes: readonly (string | null)[] | null;
}

/** Buffers by the names in `model.inputs` or `model.outputs`. */
export type NamedBuffers = Record<string, DeviceBuffer>;

/** An input of `model.predict`. */
export interface ModelInput {
  /** The values in row-major order, in the array of the input's dtype. */
  data: TypedArray;
  /** The size of each axis. */
  shape: readonly number[];
}

/** An output of `model.predict`, which can be the input of another. */
export interface ModelOutput extends ModelInput {
  /** Tells `f16` and `bf16` from `u16`. */
  dtype: DType;
}

/** The shapes of one run's inputs, in the order of `model.inputs` or by name. */
export type InputShapes = readonly (readonly number[])[] | Readonly<Record<string, readonly number[]>>;

/** What a model has done and holds. */
export interface ModelStats {
  /** The runs that have started. */
  runs: number;
  /** How many of them replayed a CUDA graph. */
  replays: number;
  /** The graphs that it holds. */
  graphs: number;
  /** The CUDA memory that it holds. The weights of a .pt2 file do not count. */
  deviceBytes: number;
}

/** The options of `model.run`. */
export interface ModelRunOptions extends CommandOptions {
  /** Buffers to fill, one for each output, with exactly its dtype and shape. Then nothing needs awaiting. */
  into?: readonly DeviceBuffer[] | Readonly<NamedBuffers> | undefined;
  /** The inputs that the model may change in place, as buffers or by name. For any other, it changes only a copy. */
  mutates?: readonly (DeviceBuffer | string)[] | undefined;
  /** Ends the wait with the signal's reason. Without `into` or `mutates`, a run that has not started is then left out. */
  signal?: AbortSignal | undefined;
}
