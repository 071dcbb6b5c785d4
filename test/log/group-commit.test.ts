import { expect, onTestFinished, test, vi } from 'vitest';
import { GroupCommit } from '../../src/log/group-commit.ts';
import { logEvents } from '../support/log-events.ts';

test('a write that hangs has its publishers refused in 12 s and later ones at once, until it ends', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const writes = [];
  const commits = new GroupCommit(() => new Promise((resolve) => writes.push(resolve)));
  const add = () => commits.add(logEvents('a', 1)).catch(({ code }) => code);

  const waiting = [add(), add()];
  await vi.advanceTimersByTimeAsync(12_000);
  expect(await Promise.all([...waiting, add()])).toEqual(['unavailable', 'unavailable', 'unavailable']);

  writes[0]([1]);
  await vi.advanceTimersByTimeAsync(0);
  const next = add();
  await vi.advanceTimersByTimeAsync(0);
  writes[1]([2]);
  expect(await next).toEqual([2]);
});
