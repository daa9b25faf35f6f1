import type { Device, DeviceBuffer, Stream } from 'gpu-streams';
import { checkKeys, checkShape, isObject, wrongType } from '#support';
import { inputsGiven } from './arguments.js';
import type { NamedBuffers } from './options.js';
import type { Signature } from './signature.js';

/** The first run with some shapes loads their kernels, and the second is captured as a graph. */
const RUNS = 2;

/** Runs a model on zeros with each set of shapes, on a stream of its own. */
export async function runOnZeros(
  device: Device,
  signature: Signature,
  shapes: unknown,
  run: (stream: Stream, inputs: NamedBuffers) => PromiseLike<NamedBuffers>,
): Promise<void> {
  const sets = setsIn(shapes, signature).map((set) => shapesByPort(set, signature));
  using stream = device.createStream({ name: 'prepare' });
  for (const set of sets) {
    const inputs: [string, DeviceBuffer][] = [];
    try {
      for (const { port, shape } of set)
        inputs.push([port.name, await device.allocAsync(port.type.dtype, shape)]);
      for (let count = 0; count < RUNS; count++)
        for (const output of Object.values(await run(stream, Object.fromEntries(inputs)))) output.close();
    } finally {
      for (const [, buffer] of inputs) buffer.close();
    }
  }
  await stream.synchronize();
}

const isShape = (value: unknown) => Array.isArray(value) && value.every((size) => typeof size === 'number');

/** An array of shapes is one set for a model with several inputs, and is several sets for a model with one. */
function setsIn(shapes: unknown, { inputs }: Signature): unknown[] {
  if (!Array.isArray(shapes)) return [shapes];
  if (shapes.length === 0 || !shapes.every(isShape)) return shapes;
  return inputs.length === 1 ? shapes.map((shape) => [shape]) : [shapes];
}

function shapesByPort(set: unknown, signature: Signature) {
  if (!isObject(set)) throw wrongType('shapes', 'a record or an array of shapes, or an array of those', set);
  const ports = inputsGiven(signature, set);
  const names = ports.map(({ name }) => name);
  if (!Array.isArray(set)) checkKeys('shapes', set, names);
  else if (set.length !== ports.length)
    throw new RangeError(`Expected a shape for each input (${names.join(', ')}), but got ${set.length}`);
  return ports.map((port, i) => ({
    port,
    shape: checkShape(
      `the shape of input ${port.name}`,
      Reflect.get(set, Array.isArray(set) ? i : port.name),
    ),
  }));
}
