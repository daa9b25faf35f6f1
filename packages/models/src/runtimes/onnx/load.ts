import { addon, type NativePort } from '#native';
import { GpuError, isGpuError, messageOf } from '#support';
import { elementTypeOf } from '../../element-types.js';
import { refusal } from '../../errors.js';
import { freeAxis, type InputPort } from '../../signature.js';
import { findOnnxRuntime } from '../find.js';
import type { LoadedModel, LoadRequest } from '../runtime.js';

/** Some exporters give every free axis one placeholder for a name, which does not mean that they are equal. */
const PLACEHOLDER = /^(\W*|-1|none|unk|unknown|dynamic)$/i;

const CUDA_REMEDY =
  'The install script of onnxruntime-node downloads it, so run "npm rebuild onnxruntime-node" with scripts allowed, ' +
  "or name the library of a GPU build with the option library. It needs CUDA and cuDNN. Or pass { provider: 'cpu' }";

/** Loads an ONNX model into a session of ONNX Runtime. */
export async function loadOnnx({ path, native, placement, options }: LoadRequest): Promise<LoadedModel> {
  const library = await findOnnxRuntime(options.library);
  await addon()
    .openOnnxRuntime(library)
    .catch((cause) => {
      throw refusal('UNSUPPORTED', `${library} cannot be used as ONNX Runtime: ${messageOf(cause)}`, {
        cause,
      });
    });
  const { id, inputs, outputs } = await native
    .call((device) => addon().loadOnnxModel(device, placement, library, path, options.threads ?? 0))
    .catch((error) => {
      throw explain(error);
    });
  return { id, describe: () => ({ inputs: inputs.map(portOf), outputs: outputs.map(portOf) }) };
}

function explain(error: unknown): unknown {
  if (!(error instanceof GpuError)) return error;
  if (error.operation === 'provider') {
    return refusal('UNSUPPORTED', `ONNX Runtime has no CUDA provider (${error.message.trim()})`, {
      remedy: CUDA_REMEDY,
      option: 'provider',
      cause: error,
    });
  }
  const isOfFile = isGpuError(error, 'DRIVER') && error.operation === 'CreateSession';
  return isOfFile ? refusal('BAD_DATA', error.message, { cause: error }) : error;
}

function portOf({ name, type: code, shape, axisNames }: NativePort): InputPort {
  const type = elementTypeOf('onnx', code);
  if (!type) {
    const kind = code === 0 ? 'is not a tensor' : `has the ONNX element type ${code}`;
    throw refusal('UNSUPPORTED', `its ${name} ${kind}, and buffers hold only real numbers and booleans`);
  }
  const axes = shape?.map((size, at) => {
    const axisName = axisNames[at] ?? '';
    return size >= 0 ? size : freeAxis({ name: PLACEHOLDER.test(axisName) ? undefined : axisName });
  });
  return { name, type, axes };
}
