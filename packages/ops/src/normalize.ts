import { eachEight, rowKernels, storeEach } from './by-row.js';

export const NORMALIZE = rowKernels(
  'normalize',
  `float squares = 0;
  ${eachEight('0', 'for (int j = 0; j < 8; j++) squares += values[j] * values[j];')}
  const float found = sqrt(reduce(room, squares, 0)), norm = found < 1e-12f ? 1e-12f : found;
  ${storeEach('value / norm')}`,
);
