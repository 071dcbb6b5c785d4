import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.cluster.test.ts', 'test/**/*.backend.test.ts'],
    globalSetup: 'test/services/global-setup.ts',
    testTimeout: 120_000,
    hookTimeout: 180_000,
  },
});
