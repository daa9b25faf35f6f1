import { addon, type NativeModel, type NativePort } from '#native';
import { GpuError, isGpuError, messageOf } from '#support';
import { elementTypeOf } from '../../element-types.js';
import { refusal } from '../../errors.js';
import { freeAxis, type InputPort, type Signature } from '../../signature.js';
import { findOnnxRuntime } from '../find.js';
import type { LoadedModel, LoadRequest } from '../runtime.js';

/** How the runtime says that a file which may be sound needs another release, or operators of its own. */
const NOT_IMPLEMENTED =
  /Could not find an implementation|Unsupported model IR version|under development|not a registered function/;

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
  const model = await native
    .call((device) => addon().loadOnnxModel(device, placement, library, path, options.threads ?? 0))
    .catch((error) => {
      throw explain(error);
    });
  return { id: model.id, describe: () => signatureOf(model) };
}

function signatureOf({ inputs, outputs }: NativeModel): Signature {
  return {
    inputs: inputs.filter(({ isOptional }) => !isOptional).map(portOf),
    optionalInputs: inputs.flatMap((port, position) =>
      port.isOptional && elementTypeOf('onnx', port.type) ? [portOf(port, position)] : [],
    ),
    outputs: outputs.map(portOf),
  };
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
  if (!isGpuError(error, 'DRIVER') || error.operation !== 'CreateSession') return error;
  return refusal(NOT_IMPLEMENTED.test(error.message) ? 'UNSUPPORTED' : 'BAD_DATA', error.message, {
    cause: error,
  });
}

function portOf({ name, type: code, shape, axisNames }: NativePort, position: number): InputPort {
  const type = elementTypeOf('onnx', code);
  if (!type) {
    const kind = code === 0 ? 'is not a tensor' : `has the ONNX element type ${code}`;
    throw refusal('UNSUPPORTED', `its ${name} ${kind}, and buffers hold only real numbers and booleans`);
  }
  // Exporters give one name to axes that may differ, so a name ties nothing. The runtime's operators check their inputs.
  const axes = shape?.map((size, at) => (size >= 0 ? size : freeAxis({ name: axisNames[at] || undefined })));
  return { name, type, position, axes };
}
