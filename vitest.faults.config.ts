import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/faults/*.faults.ts'],
    // These tests break their servers, so they start their own.
    env: {
      POSTRIDER_TEST_RUN: '',
      // Brokers that are restarted this often start sooner without the optimising compiler.
      JAVA_TOOL_OPTIONS: '-XX:TieredStopAtLevel=1 -XX:+UseSerialGC',
    },
    fileParallelism: false,
    disableConsoleIntercept: true,
    testTimeout: 600_000,
    hookTimeout: 180_000,
  },
});
