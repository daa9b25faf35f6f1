import { defineConfig } from 'vitest/config';

export default defineConfig({
  // Node 20 has no `using`, so tests are lowered as the source is.
  oxc: { target: 'es2022' },
  test: {
    include: ['test/**/*.test.ts'],
    pool: 'forks',
    execArgv: ['--expose-gc'],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    // Tests run the built package under Node's own loader, as users do.
    server: { deps: { external: [/\/dist\//] } },
  },
});
