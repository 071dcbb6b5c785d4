import { expect, test } from 'vitest';
import { run } from '../services/run.ts';

test('the admin benchmark gives a row for each job, and fails if a result is wrong', { timeout: 120_000 }, async () => {
  const bench = (...args: string[]) =>
    run(process.execPath, ['--import', 'tsx', 'bench/admin/main.ts', '--scale', '0.002', ...args]);
  expect(await bench('--jobs', 'publish,die,screens,export')).toMatch(/^\| `messages export` \| 200 \| \d/m);
  await expect(bench('--jobs', 'requeue')).rejects.toThrow('0 !== 200');
});
