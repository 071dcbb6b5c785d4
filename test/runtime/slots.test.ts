import { setImmediate as turn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Slots } from '../../src/runtime/slots.ts';

test('a slot passes on when its task ends, fails or is abandoned, and only once', async () => {
  const slots = new Slots(1);
  const started = [];
  const tasks = [0, 1, 2, 3, 4].map((number) => {
    const task = { life: new AbortController() };
    const work = () => new Promise((end, fail) => started.push(number) && Object.assign(task, { end, fail }));
    slots.run(work, task.life.signal).catch(() => {});
    return task;
  });
  const after = async (step) => {
    step();
    await turn();
    return started.join('');
  };

  expect(await after(() => {})).toBe('0');
  expect(await after(() => tasks[0].end())).toBe('01');
  expect(await after(() => tasks[1].fail(new Error('failed')))).toBe('012');
  expect(await after(() => tasks[2].life.abort())).toBe('0123');
  expect(await after(() => tasks[2].end())).toBe('0123');
});
