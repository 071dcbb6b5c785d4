import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { LoopWatch, watchLoops } from '../../src/alerts/loop-watch.ts';
import { ALERTS } from '../../src/model/alert.ts';
import { Names } from '../../src/model/names.ts';
import { systemClock } from '../../src/runtime/clock.ts';
import { Supervisor } from '../../src/runtime/supervisor.ts';
import { eventually } from '../support/eventually.ts';

/** The alerts of some seconds in which `restartsAt` gives each loop's count. */
function alertsOver(seconds, restartsAt) {
  const watch = new LoopWatch('node');
  return Array.from({ length: seconds }, (_, second) => {
    const statuses = Object.entries(restartsAt(second)).map(([name, restarts]) => ({ name, restarts, lastError: 'x' }));
    return watch.check(statuses, second * 1000) ?? [];
  }).flat();
}

test('a brief fault raises no alert', () => {
  expect(alertsOver(600, (second) => ({ a: Math.min(second * 3, 6) }))).toEqual([]);
});

test('loops that keep failing together raise one alert, and another after they have recovered', () => {
  const restarts = (second) => Math.min(second, 600) + Math.max(second - 1000, 0);
  expect(alertsOver(1100, (second) => ({ a: restarts(second), b: restarts(second - 1), c: 0 }))).toMatchObject([
    { kind: 'stalled', subject: 'a', count: 2 },
    { kind: 'stalled', subject: 'a', count: 2 },
  ]);
});

test('a stalled loop is logged at once, and published under one event ID when the log is back', async () => {
  const logs = [];
  const logger = pino({}, { write: (line) => void logs.push(JSON.parse(line)) });
  const supervisor = new Supervisor(logger, 200);
  const tries = [];
  const append = async ([event]) => {
    if (tries.push(event) === 1) throw new Error('The log is down');
  };
  const config = { channels: new Names([ALERTS]) };
  const streams = new Map([[ALERTS.name, { append }]]);
  supervisor.start('watch', watchLoops({ node: 'n', logger, supervisor, clock: systemClock, config, streams }));
  supervisor.start('stuck', () => new Promise(() => {}));
  onTestFinished(async () => void (await Promise.all([supervisor.stop('watch'), supervisor.stop('stuck')])));

  await eventually(() => expect(tries).toHaveLength(2));
  expect(tries[1]).toMatchObject({ eventId: tries[0].eventId, fields: { Kind__c: 'stalled', Subject__c: 'stuck' } });
  expect(logs.filter(({ alert }) => alert)).toHaveLength(1);
});
