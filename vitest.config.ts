import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    exclude: ['**/node_modules/**', '**/*.cluster.test.ts'],
    // Without a run's name, the back-end tests take the embedded back end.
    env: { POSTRIDER_TEST_RUN: '' },
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
});
