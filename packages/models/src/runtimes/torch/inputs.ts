// Turns what a model's source says of its inputs into ports that a run can be checked against.

import { ELEMENT_TYPES } from '../../element-types.js';
import { refusal } from '../../errors.js';
import { type Axis, type FreeAxis, freeAxis, type InputPort, stridesOf } from '../../signature.js';
import type { SourceAxis, SourceInput } from './wrapper-source.js';

/** An axis that the model reads a free size from. */
interface Definition extends SourceAxis {
  at: number;
}

/** `tiesGiven` says that the user has named the axes, so that those which cannot be worked out are no obstacle. */
export function inputPorts(
  inputs: readonly SourceInput[],
  names: readonly string[],
  tiesGiven: boolean,
): InputPort[] {
  const definitions = inputs.flatMap(({ axes }) =>
    axes.flatMap((axis, at) => (axis.symbol ? [{ ...axis, at }] : [])),
  );
  return inputs.map(({ typeName, axes }, i) => {
    const name = names[i] as string;
    const type = ELEMENT_TYPES.find((candidate) => candidate.name === typeName);
    if (!type) throw refusal('UNSUPPORTED', `its input ${name} is ${typeName}, which no buffer can hold`);
    const axisOf = (axis: SourceAxis, at: number): Axis => {
      if (axis.size !== undefined) return axis.size;
      const free = axis.symbol ? following(axis, 1, 0) : tie(axis, at, definitions);
      if (free || tiesGiven) return free ?? freeAxis(rangeOf(axis));
      throw refusal(
        'UNSUPPORTED',
        `the size of axis ${at} of its input ${name} follows from other axes, and the file does not tell how. ` +
          'Say which axes are equal with the option axes, or export it with a different max for each Dim',
      );
    };
    return { name, type, position: i, axes: axes.map(axisOf), memoryOrder: memoryOrderOf(name, axes) };
  });
}

/** PyTorch records a lower bound of 2 for every size that may be 1, and itself runs such models with 1. */
function rangeOf({ min = 1, max = Infinity }: SourceAxis): { min: number; max: number } {
  return { min: min <= 2 ? 1 : min, max };
}

function following(definition: SourceAxis, scale: number, offset: number): FreeAxis {
  const { min, max } = rangeOf(definition);
  return freeAxis({
    tie: definition.symbol,
    min: scale * min + offset,
    max: scale * max + offset,
    scale,
    offset,
  });
}

/**
 * Finds the free size that an axis follows. The source gives only the axis's range, so that is the size with the same
 * range, and among several, the one at the same position. Else it is the one size whose range is an exact multiple
 * of it plus a constant, which is all that torch.export allows.
 */
function tie(axis: SourceAxis, at: number, definitions: readonly Definition[]): FreeAxis | undefined {
  const alike = definitions.filter(({ min, max }) => min === axis.min && max === axis.max);
  const candidates =
    alike.length > 0
      ? alike.filter((other) => alike.length === 1 || other.at === at).map((other) => following(other, 1, 0))
      : definitions.flatMap((other) => multipleOf(axis, other) ?? []);
  return candidates.length === 1 ? candidates[0] : undefined;
}

function multipleOf(axis: SourceAxis, definition: SourceAxis): FreeAxis | undefined {
  const span = ({ min = Number.NaN, max = Number.NaN }: SourceAxis) => max - min;
  const scale = span(axis) / span(definition);
  if (!Number.isSafeInteger(scale) || scale < 1) return undefined;
  return following(definition, scale, (axis.max as number) - scale * (definition.max as number));
}

/**
 * A model is compiled for the strides of its example inputs, such as channels_last. The source gives those that do not
 * depend on a free size, which are the smallest. The other axes are in row-major order.
 */
function memoryOrderOf(name: string, axes: readonly SourceAxis[]): number[] | undefined {
  const shape = axes.map(({ size }) => size ?? Number.NaN);
  const fits = (order: number[]) =>
    stridesOf(shape, order).every(
      (stride, at) => shape[at] === 1 || Object.is(stride, axes[at]?.stride ?? Number.NaN),
    );

  const rowMajor = [...axes.keys()].reverse();
  if (shape.includes(0) || fits(rowMajor)) return undefined;
  const rank = (at: number) => (shape[at] === 1 ? 0 : (axes[at]?.stride ?? Number.MAX_SAFE_INTEGER));
  const order = rowMajor.toSorted((a, b) => rank(a) - rank(b));
  if (fits(order)) return order;
  throw refusal(
    'UNSUPPORTED',
    `its input ${name} was exported as a slice or an expansion of another tensor. Export it with .contiguous()`,
  );
}
