/** `.ci/run` sets this. Without it, the suite leaves out its repeats, long exports and long loads. */
export const isThorough = Boolean(process.env.GPU_STREAMS_TEST_ALL);
