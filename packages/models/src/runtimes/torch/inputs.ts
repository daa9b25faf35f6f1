// Turns what a package says of its inputs into ports that a run can be checked against.

import { ELEMENT_TYPES } from '../../element-types.js';
import { EXPORT_HELPER, refusal } from '../../errors.js';
import { type IndexRange, type InputPort, stridesOf } from '../../signature.js';
import { axesOf } from './axes.js';
import type { RecordedInput } from './record.js';
import type { SourceAxis, SourceInput } from './wrapper-source.js';

/** What is known of the inputs besides their source. */
export interface InputFacts {
  recorded?: readonly RecordedInput[] | undefined;
  /** By the input's variable, for a package with no record. */
  indices?: ReadonlyMap<string, IndexRange> | undefined;
  /** Whether the user has said that the examples were contiguous. */
  contiguous?: boolean | undefined;
}

export function inputPorts(
  inputs: readonly SourceInput[],
  names: readonly string[],
  facts: InputFacts,
): InputPort[] {
  const { recorded, indices, contiguous = false } = facts;
  const axes = axesOf(
    inputs,
    recorded?.map((input) => input.axes),
  );
  return inputs.map((input, i) => {
    const name = names[i] as string;
    const type = ELEMENT_TYPES.find((candidate) => candidate.name === input.typeName);
    if (!type)
      throw refusal('UNSUPPORTED', `its input ${name} is ${input.typeName}, which no buffer can hold`);
    return {
      name,
      type,
      position: i,
      axes: axes[i],
      memoryOrder: recorded ? undefined : memoryOrderOf(name, input.axes, contiguous),
      // Without a record, nothing proves that the model leaves an input alone.
      isChanged: recorded?.[i]?.isChanged ?? true,
      indices: recorded?.[i]?.indices ?? indices?.get(input.variable),
    };
  });
}

/**
 * A model is compiled for the strides of its example inputs, such as channels_last. The source gives those that do not
 * depend on a free size, which are the smallest. So the order is known if at most one axis is left.
 */
function memoryOrderOf(
  name: string,
  axes: readonly SourceAxis[],
  isContiguous: boolean,
): number[] | undefined {
  const shape = axes.map(({ size }) => size ?? Number.NaN);
  const fits = (order: number[]) =>
    stridesOf(shape, order).every(
      (stride, at) => shape[at] === 1 || Object.is(stride, axes[at]?.stride ?? Number.NaN),
    );
  if (shape.includes(0)) return undefined;

  const rowMajor = [...axes.keys()].reverse();
  const mayBeRowMajor = fits(rowMajor);
  const isOpen = axes.filter(({ size, stride }) => size !== 1 && stride === undefined).length > 1;
  if (mayBeRowMajor && (!isOpen || isContiguous)) return undefined;
  if (isOpen) {
    const orElse = mayBeRowMajor ? ', or pass { contiguous: true } if its examples were contiguous' : '';
    throw refusal(
      'UNSUPPORTED',
      `the file does not tell in which order the axes of its input ${name} lie in memory`,
      {
        remedy: EXPORT_HELPER + orElse,
      },
    );
  }
  const rank = (at: number) => (shape[at] === 1 ? 0 : (axes[at]?.stride ?? Number.MAX_SAFE_INTEGER));
  const order = rowMajor.toSorted((a, b) => rank(a) - rank(b));
  if (fits(order)) return order;
  throw refusal(
    'UNSUPPORTED',
    `its input ${name} was exported as a slice or an expansion of another tensor`,
    {
      remedy: `${EXPORT_HELPER}, which makes its examples contiguous`,
    },
  );
}
