import { availableParallelism } from 'node:os';
import { defaultExclude, defineConfig } from 'vitest/config';
import { condaPrefix } from './test/support/conda.ts';

/** The suites that run again with a GPU's scheduling forced on, so that a machine without one runs those paths too. */
const POLICY_SUITES = [
  'test/conformance/{aborts,callbacks,events,failures,free,graphs,interop,ordering,streams,timing,transfers,wait-lists,waiting}.test.ts',
  'test/reliability/{model,waits}.test.ts',
  'test/engine/*.test.ts',
];

/** conda's libtorch needs its own C++ library, which only a preload can put before the one that Node loads. */
const MODEL_SUITES = ['test/models/*.test.ts'];
const MODEL_ENV =
  condaPrefix && !process.env.LD_PRELOAD ? { LD_PRELOAD: `${condaPrefix}/lib/libstdc++.so.6` } : {};

const project = (name: string, test: object) => ({
  // Node 20 has no `using`, so tests are lowered as the source is.
  oxc: { target: 'es2022' },
  test: {
    name,
    pool: 'forks',
    tags: [{ name: 'long' }],
    setupFiles: ['test/support/thorough.ts'],
    execArgv: ['--expose-gc'],
    // This only ends a hang. Some tests start a dozen processes, and a busy GPU takes seconds to admit each.
    testTimeout: 180_000,
    hookTimeout: 60_000,
    // Tests run the built package under Node's own loader, as users do.
    server: { deps: { external: [/\/dist\//] } },
    ...test,
  },
});

const withPolicy = (policy: string, include: string[]) =>
  project(`${policy} policy`, { include, env: { GPU_STREAMS_TEST_POLICY: policy } });

const REPEATS = [
  withPolicy('gpu', POLICY_SUITES),
  withPolicy('thread', [...POLICY_SUITES, 'test/reliability/lifecycle.test.ts']),
];

export default defineConfig({
  test: {
    // Many tests wait on a child or a timer, and more than six only queue for a GPU's driver.
    // The projects do not extend this, since their copy of it would override --maxWorkers.
    maxWorkers: Math.min(availableParallelism() + 1, 6),
    projects: [
      project('default', { include: ['test/**/*.test.ts'], exclude: [...defaultExclude, ...MODEL_SUITES] }),
      project('models', { include: MODEL_SUITES, env: MODEL_ENV }),
      ...(process.env.GPU_STREAMS_TEST_ALL ? REPEATS : []),
    ],
  },
});
