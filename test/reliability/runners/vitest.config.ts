import { defineConfig } from 'vitest/config';

export default defineConfig({
  oxc: { target: 'es2022' },
  test: { root: import.meta.dirname, include: ['*.sample.ts'], testTimeout: 40_000 },
});
