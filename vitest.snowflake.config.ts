import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/warehouse/snowflake-account.ts'],
    // The hubs take the embedded log and store.
    env: { POSTRIDER_TEST_RUN: '', SNOWFLAKE_DISABLE_PLATFORM_DETECTION: 'true' },
    testTimeout: 600_000,
    hookTimeout: 120_000,
  },
});
