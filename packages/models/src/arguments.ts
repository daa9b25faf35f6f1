// Reading and checking the buffers that `model.run` is given.

import { DeviceBuffer } from 'gpu-streams';
import { declaredAddress, type ForeignDevice } from '#foreign';
import { checkArray, checkKeys, expectation, isObject, wrongType } from '#support';
import type { InputPort, Port, Signature } from './signature.js';

/** A checked buffer, with the words that errors use for it. */
export interface Argument {
  what: string;
  buffer: DeviceBuffer;
}

/** The inputs that a run is given: all that the model needs, and the optional ones that a record names. */
export function inputsGiven({ inputs, optionalInputs }: Signature, given: unknown): readonly InputPort[] {
  if (optionalInputs.length === 0 || !isObject(given) || Array.isArray(given)) return inputs;
  return [...inputs, ...optionalInputs.filter(({ name }) => Object.hasOwn(given, name))];
}

/** The buffers of an array or a record, in the order of `ports`. `name` is the parameter, and `side` what it holds. */
export function buffersOf(
  device: ForeignDevice,
  name: string,
  side: 'input' | 'output',
  ports: readonly Port[],
  given: unknown,
): Argument[] {
  const names = ports.map((port) => port.name);
  if (Array.isArray(given)) {
    if (given.length !== ports.length) {
      const wanted = `${ports.length} ${ports.length === 1 ? 'buffer' : 'buffers'} (${names.join(', ')})`;
      throw new RangeError(`Expected ${name} to have ${wanted}, but got ${given.length}`);
    }
  } else if (isObject(given) && !(given instanceof DeviceBuffer) && !ArrayBuffer.isView(given)) {
    checkKeys(name, given, names);
  } else {
    throw wrongType(name, 'an array or a record of buffers', given);
  }
  return names.map((key, i) => {
    const what = `${side} ${key}`;
    return { what, buffer: device.checkBuffer(what, Reflect.get(given, Array.isArray(given) ? i : key)) };
  });
}

/** The inputs that the option `mutates` lists, by their names or as buffers. */
export function inputsMutated(
  ports: readonly Port[],
  inputs: readonly Argument[],
  mutates: unknown,
): Argument[] {
  const listed = checkArray('mutates', mutates as readonly unknown[]).map((entry) => {
    const input = inputs.find(({ buffer }, i) => buffer === entry || ports[i]?.name === entry);
    if (input) return input;
    throw new TypeError(expectation('each entry of mutates', 'an input of this run, or its name', entry));
  });
  return [...new Set(listed)];
}

/** A runtime may write an output while it still reads the inputs, or in any order with the other outputs. */
export function checkApart(inputs: readonly Argument[], outputs: readonly Argument[]): void {
  const seen = [...inputs];
  for (const output of outputs) {
    const other = seen.find(({ buffer }) => overlap(buffer, output.buffer));
    if (other) throw new RangeError(`The buffer for ${output.what} overlaps ${other.what}`);
    seen.push(output);
  }
}

function overlap(a: DeviceBuffer, b: DeviceBuffer): boolean {
  const distance = Number(declaredAddress(b) - declaredAddress(a));
  return a.byteLength > 0 && b.byteLength > 0 && distance < a.byteLength && -distance < b.byteLength;
}
