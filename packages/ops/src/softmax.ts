import { eachEight, rowKernels, storeEach } from './by-row.js';

// One pass finds both the greatest value and the sum, which is scaled down whenever a greater value comes.
export const SOFTMAX = rowKernels(
  'softmax',
  `float most = -FLT_MAX, sum = 0;
  ${eachEight(
    '-INFINITY',
    `const float before = most;
    for (int j = 0; j < 8; j++) most = fmax(most, values[j]);
    sum *= EXP(before - most);
    for (int j = 0; j < 8; j++) sum += EXP(values[j] - most);`,
  )}
  const float greatest = reduce(room, most, 1), scale = 1.0f / reduce(room, sum * EXP(most - greatest), 0);
  ${storeEach('EXP(value - greatest) * scale')}`,
);
