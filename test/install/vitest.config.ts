import { defineConfig } from 'vitest/config';

// These tests need npm, a registry and minutes, so their names keep them out of a plain `vitest run`.
export default defineConfig({
  test: { include: ['test/install/*.install.ts'], testTimeout: 600_000, hookTimeout: 600_000 },
});
