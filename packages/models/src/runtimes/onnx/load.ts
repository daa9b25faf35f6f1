import { readFile } from 'node:fs/promises';
import { addon, type NativeModel, type NativePort } from '#native';
import { isGpuError, messageOf } from '#support';
import { elementTypeOf } from '../../element-types.js';
import { refusal } from '../../errors.js';
import { freeAxis, type InputPort, type Signature } from '../../signature.js';
import { findOnnxRuntime } from '../find.js';
import type { LoadedModel, LoadRequest } from '../runtime.js';
import { findLookups, type Lookups } from './indices.js';
import { openCudaProvider, openOnnxRuntime } from './library.js';
import { type Graph, type Node, outputsToAppend, readGraphs, withSubgraphs } from './proto.js';
import { withWeights } from './weights.js';

/** How the runtime says that a file which may be sound needs another release, or operators of its own. */
const NOT_IMPLEMENTED =
  /Could not find an implementation|Unsupported model IR version|under development|not a registered function/;

/** Operators that draw random numbers, or whose outputs' shapes depend on their data. */
const UNREPEATABLE = /^(Random.*|Bernoulli|Multinomial|.+Dropout|NonZero|Unique|Compress|NonMaxSuppression)$/;

/** Loads an ONNX model into a session of ONNX Runtime. */
export async function loadOnnx(request: LoadRequest): Promise<LoadedModel> {
  const { path, onnx, native, placement, options } = request;
  const onCuda = placement.ordinal >= 0;
  const library = await findOnnxRuntime(options.library);
  await (onCuda ? openCudaProvider : openOnnxRuntime)(library);

  const bytes =
    onnx?.bytes ??
    (await readFile(path, { signal: options.signal }).catch((cause) => {
      throw refusal('BAD_DATA', messageOf(cause), { cause });
    }));
  // The runtime says what is wrong with a file that is no ModelProto, or reads it in its own format.
  const graphs = onnx?.files ? [] : await readGraphs(bytes).catch((): Graph[] => []);
  const everyGraph = withSubgraphs(graphs);
  const lookups = await findLookups(graphs[0] ?? { nodes: [], initializers: [], inputs: [] });
  // On the CPU, the runtime's operators check the indices that the model computes.
  if (!onCuda) lookups.computed = [];
  const source = {
    parts:
      lookups.computed.length > 0
        ? [bytes, outputsToAppend(lookups.computed.map(({ value }) => value))]
        : [bytes],
    threads: options.threads ?? 0,
    tf32: options.tf32 ?? false,
  };
  const model = await withWeights(path, everyGraph, (weights) =>
    native.call((device) =>
      addon().loadOnnxModel(device, placement, library, {
        ...source,
        ...weights,
        files: onnx?.files ?? weights.files,
      }),
    ),
  ).catch((error) => {
    throw explain(error);
  });
  const isRepeatable =
    (onnx?.files !== undefined || graphs.length > 0) && everyGraph.every(({ nodes }) => nodes.every(repeats));
  return { id: model.id, describe: () => ({ ...portsOf(model, lookups), isRepeatable }) };
}

/** A Dropout's third input can turn it on. */
function repeats({ opType, input, subgraphs }: Node): boolean {
  return !UNREPEATABLE.test(opType) && !(opType === 'Dropout' && input[2]) && subgraphs.length === 0;
}

function portsOf(model: NativeModel, { inputs: limits, computed }: Lookups): Omit<Signature, 'isRepeatable'> {
  const { inputs, outputs, hostOperators } = model;
  const inputOf = (port: NativePort, position: number) => ({
    ...portOf(port, position),
    indices: limits.get(port.name),
  });
  return {
    inputs: inputs.filter(({ isOptional }) => !isOptional).map(inputOf),
    optionalInputs: inputs.flatMap((port, position) =>
      port.isOptional && elementTypeOf('onnx', port.type) ? [inputOf(port, position)] : [],
    ),
    outputs: outputs.slice(0, outputs.length - computed.length).map(portOf),
    computedIndices: computed,
    cpuOperators: hostOperators,
  };
}

function explain(error: unknown): unknown {
  if (!isGpuError(error, 'DRIVER') || error.operation !== 'CreateSessionFromArray') return error;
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
