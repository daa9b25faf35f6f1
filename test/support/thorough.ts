import { beforeEach } from 'vitest';

/** `.ci/run` sets this. Without it, the suite leaves out its repeats, PyTorch's exports and the tests tagged `long`. */
export const isThorough = Boolean(process.env.GPU_STREAMS_TEST_ALL);

beforeEach(({ task, skip }) =>
  skip(!isThorough && task.tags.includes('long'), 'needs GPU_STREAMS_TEST_ALL=1'),
);
