import { rowKernels } from './by-row.js';

export const NORMALIZE = rowKernels(
  'normalize',
  `float squares = 0;
  EACH_VALUE {
    const float value = load(x, row + i, TYPE);
    squares += value * value;
  }
  const float found = sqrt(reduce(room, squares, 0)), norm = found < 1e-12f ? 1e-12f : found;
  EACH_VALUE store(y, row + i, yType, load(x, row + i, TYPE) / norm);`,
);
