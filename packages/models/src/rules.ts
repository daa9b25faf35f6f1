import type { NativeIndexRule, NativeRules } from '#native';
import { dtypes } from '#support';
import type { InputPort, Signature } from './signature.js';

/** What the addon must enforce around each run of a model with this signature. */
export function rulesOf(signature: Signature, replay: boolean): NativeRules {
  const ports = [...signature.inputs, ...signature.optionalInputs];
  const count = Math.max(-1, ...ports.map(({ position }) => position)) + 1;
  return {
    inputs: Array.from({ length: count }, (_, at) => {
      const port = ports.find(({ position }) => position === at);
      return { isChanged: port?.isChanged ?? false, indices: port && indexRuleOf(port) };
    }),
    computedIndices: signature.computedIndices.map((range) => ({ ...range, width: 8, isSigned: true })),
    mayReplay: replay && signature.isRepeatable,
  };
}

function indexRuleOf({ name, type: { dtype }, indices }: InputPort): NativeIndexRule | undefined {
  if (!indices) return undefined;
  const isSigned = dtype.startsWith('i');
  const width = dtypes[dtype].Array.BYTES_PER_ELEMENT;
  return { what: `input ${name}`, min: isSigned ? indices.min : 0, max: indices.max, width, isSigned };
}
