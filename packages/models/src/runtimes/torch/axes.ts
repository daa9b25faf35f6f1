// Works out how the free axes of a model's inputs depend on one another.

import { type Axis, type FreeAxis, freeAxis } from '../../signature.js';
import type { RecordedAxis } from './record.js';
import type { SourceAxis, SourceInput } from './wrapper-source.js';

/** A free size of the model, with the range that the source gives it. */
interface Size {
  symbol: string;
  min: number;
  max: number;
}

/** The axes of each input. `recorded` has their exact ties, if the package does. */
export function axesOf(
  inputs: readonly SourceInput[],
  recorded: readonly (readonly (RecordedAxis | null)[])[] | undefined,
): Axis[][] {
  const sizes = inputs.flatMap(({ axes }) =>
    axes.flatMap((axis) => {
      const own = ownTieOf(axis);
      return own ? sizeOf(axis, own) : [];
    }),
  );
  return inputs.map(({ axes }, i) =>
    axes.map((axis, at) => {
      if (axis.size !== undefined) return axis.size;
      const tie = recorded?.[i]?.[at] ?? ownTieOf(axis) ?? onlyTie(axis, sizes);
      return tie
        ? tied(axis, tie)
        : freeAxis({ min: lowest(axis.min ?? 1), max: axis.max ?? Infinity, isOpen: true });
    }),
  );
}

/** For an axis that the model reads a free size from. */
function ownTieOf({ symbol, factor = 1, constant = 0 }: SourceAxis): RecordedAxis | undefined {
  if (symbol === undefined) return undefined;
  return { symbol, scale: Math.round(1 / factor), offset: 0 - Math.round(constant / factor) };
}

function sizeOf({ min, max = Infinity }: SourceAxis, { symbol, scale, offset }: RecordedAxis): Size {
  return { symbol, min: min === undefined ? 1 : (min - offset) / scale, max: (max - offset) / scale };
}

/** PyTorch records a lower bound of 2 for every size that may be 1, and itself runs such models with 1. */
function lowest(min: number): number {
  return min <= 2 ? 1 : min;
}

function tied(axis: SourceAxis, tie: RecordedAxis): FreeAxis {
  const { scale, offset } = tie;
  const { factor, constant = 0, max = Infinity } = axis;
  const min = Math.max(1, scale * lowest(sizeOf(axis, tie).min) + offset);
  const solve = factor === undefined ? undefined : (size: number) => constant + factor * size;
  return freeAxis({ tie: tie.symbol, min, max, scale, offset, solve });
}

/**
 * Of any other axis, the source gives only the range. torch.export lets it be a multiple of one free size plus a
 * constant, so it is known if only one size can give that range.
 */
function onlyTie({ min = 1, max = Infinity }: SourceAxis, sizes: readonly Size[]): RecordedAxis | undefined {
  if (max === Infinity) {
    const [size, other] = sizes.filter((size) => size.max === Infinity);
    return size?.min === min && !other ? { symbol: size.symbol, scale: 1, offset: 0 } : undefined;
  }
  const ties = sizes.flatMap((size) => {
    const scale = (max - min) / (size.max - size.min);
    const offset = max - scale * size.max;
    // Many ranges fit by chance with a constant that would make the axis negative where the size is 1.
    return Number.isInteger(scale) && scale >= 1 && offset >= -scale
      ? { symbol: size.symbol, scale, offset }
      : [];
  });
  return ties.length === 1 ? ties[0] : undefined;
}
