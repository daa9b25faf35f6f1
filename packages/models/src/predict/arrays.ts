import type { DType } from 'gpu-streams';
import { checkArrayFor, checkKeys, checkShape, isObject, type TypedArray, wrongType } from '#support';
import { inputsGiven } from '../arguments.js';
import type { ModelOutput } from '../options.js';
import { checkInputs, type InputPort, type Signature } from '../signature.js';

/** A checked input of `model.predict`. Its array is the caller's. */
export interface InputArray {
  port: InputPort;
  data: TypedArray;
  dtype: DType;
  shape: readonly number[];
}

/** Takes typed arrays to a model and back. One call's failure reaches no other. */
export interface Predictor {
  /** Copies the arrays before it returns, so that the caller may reuse them. */
  predict(
    inputs: readonly InputArray[],
    signal: AbortSignal | undefined,
  ): Promise<Record<string, ModelOutput>>;
  /** Never rejects. */
  close?(): Promise<void>;
}

export function arraysOf(signature: Signature, given: unknown): InputArray[] {
  if (!isObject(given) || Array.isArray(given)) throw wrongType('inputs', 'a record by name', given);
  const ports = inputsGiven(signature, given);
  checkKeys(
    'inputs',
    given,
    ports.map(({ name }) => name),
  );
  const inputs = ports.map((port) => {
    const {
      name,
      type: { dtype },
    } = port;
    const input = given[name];
    if (!isObject(input) || ArrayBuffer.isView(input))
      throw wrongType(`input ${name}`, '{ data, shape }', input);
    const shape = checkShape(`the shape of input ${name}`, input.shape);
    const length = shape.reduce((product, size) => product * size, 1);
    return { port, dtype, shape, data: checkArrayFor(`input ${name}`, input.data, dtype, length) };
  });
  checkInputs(ports, inputs);
  return inputs;
}
