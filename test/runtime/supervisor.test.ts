import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import type { Loop } from '../../src/runtime/loop.ts';
import { Supervisor } from '../../src/runtime/supervisor.ts';
import { eventually } from '../support/eventually.ts';

function supervise(firstRun: (loop: Loop) => Promise<void>) {
  const supervisor = new Supervisor(pino({ level: 'silent' }), 200);
  const runs: Loop[] = [];
  supervisor.start('work', async (loop) => {
    if (runs.push(loop) === 1) await firstRun(loop);
    while (loop.running) await loop.idle(60_000);
  });
  onTestFinished(() => supervisor.stop('work'));
  return { supervisor, runs };
}

test.each([
  ['throws', () => Promise.reject(new Error('broken')), 'broken'],
  ['stops making progress', () => new Promise<void>(() => {}), 'no progress for 200ms'],
])('a loop that %s is restarted, and shows in the status', async (_, firstRun, lastError) => {
  const { supervisor, runs } = supervise(firstRun);
  await eventually(() =>
    expect(supervisor.status()).toEqual([{ name: 'work', state: 'running', restarts: 1, lastError }]),
  );
  expect(runs.map((loop) => loop.running)).toEqual([false, true]);
});

test('a loop that is waiting for work has not stalled', async () => {
  let waited = false;
  const { supervisor } = supervise(async (loop) => {
    await loop.idle(500);
    waited = true;
  });
  await eventually(() => expect(waited).toBe(true));
  expect(supervisor.status()).toEqual([{ name: 'work', state: 'running', restarts: 0 }]);
});
