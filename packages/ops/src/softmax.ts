import { rowKernels } from './by-row.js';

export const SOFTMAX = rowKernels(
  'softmax',
  `float most = -INFINITY, sum = 0;
  EACH_VALUE most = fmax(most, load(x, row + i, TYPE));
  most = reduce(room, most, 1);
  EACH_VALUE sum += exp(load(x, row + i, TYPE) - most);
  const float scale = 1.0f / reduce(room, sum, 0);
  EACH_VALUE store(y, row + i, yType, exp(load(x, row + i, TYPE) - most) * scale);`,
);
