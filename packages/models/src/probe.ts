import { messageOf } from '#support';
import { findOnnxRuntime, ONNX_REMEDY } from './onnx/find-runtime.js';
import { findLibtorch, TORCH_REMEDY } from './torch/find-libtorch.js';

/** Whether the library that runs one format of model is installed. */
export interface RuntimeStatus {
  /** ONNX Runtime runs .onnx files, and libtorch runs .pt2 files. */
  name: 'onnxruntime' | 'libtorch';
  /** Whether it was found. */
  available: boolean;
  /** Where it is, or why it was not found. */
  detail: string;
  /** What to install, when it is not available. */
  remedy?: string;
}

/** Looks for ONNX Runtime and libtorch where `loadModel` would, without loading them. Never rejects. */
export function probeRuntimes(): Promise<RuntimeStatus[]> {
  const probe = (name: RuntimeStatus['name'], finding: Promise<string>, remedy: string) =>
    finding.then(
      (detail) => ({ name, available: true, detail }),
      (error) => ({ name, available: false, detail: messageOf(error).replace(`. ${remedy}`, ''), remedy }),
    );
  return Promise.all([
    probe('onnxruntime', findOnnxRuntime(), ONNX_REMEDY),
    probe('libtorch', findLibtorch(), TORCH_REMEDY),
  ]);
}
