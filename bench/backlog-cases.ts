import { statSync } from 'node:fs';
import { join } from 'node:path';
import { type Case, type Figures, warmFlood } from './cases.ts';
import type { Driver } from './driver.ts';
import { type EventMaker, newOrder } from './load.ts';

const STUCK = 'Stuck';
const USUAL = { events: 300_000 };
const REFUSED_RECORDS = 1000;

/** It has no mark, so the tally does not wait for it. */
const stuckOrder: EventMaker = (number) => {
  const { fields } = newOrder(number) as { fields: object };
  return { fields: { ...fields, Name: `Order ${number}`, StageName: STUCK } };
};

/** The usual rate, before and after a backlog has piled up and the hub has been restarted on it. */
async function besideBacklog(driver: Driver, events: number, make: EventMaker): Promise<Figures> {
  const before = await warmFlood(driver, USUAL);
  await driver.pileUp(events, make);
  const restart = await driver.target.restart();
  const after = await warmFlood(driver, USUAL, { events: 100_000 });
  const waiting = (await driver.status()).destinations.reduce((sum, { pending }) => sum + pending, 0);
  return {
    '% of before': (100 * after['messages/s']) / before['messages/s'],
    ...after,
    waiting,
    'restart ms': restart,
  };
}

export const BACKLOG_CASES: readonly Case[] = [
  {
    name: 'outage',
    title: 'a healthy destination, while 1,000,000 messages wait for one that is down',
    target: '90% of before; under 300 MB; a restart within 5,000 ms',
    hubOnly: true,
    configure({ destinations, rules }) {
      destinations.down = { object: 'Opportunity', url: 'http://127.0.0.1:9/' };
      rules.every_change = { ...rules.every_change, when: `StageName <> "${STUCK}"` };
      rules.stuck = { object: 'Opportunity', when: `StageName = "${STUCK}"`, send: ['down'] };
    },
    measure: (driver) => besideBacklog(driver, 1_000_000, stuckOrder),
  },
  {
    name: 'stuck',
    title: `healthy messages, while 100,000 wait behind ${REFUSED_RECORDS} refused ones in the same destination`,
    target: '80% of before; under 300 MB; a restart within 5,000 ms',
    hubOnly: true,
    measure(driver) {
      driver.target.listener.refuses = STUCK;
      return besideBacklog(driver, 100_000, (number) => ({
        id: `stuck-${number % REFUSED_RECORDS}`,
        ...stuckOrder(number),
      }));
    },
  },
  {
    name: 'retention',
    title: '10,000,000 events, with events and messages kept for 10 s',
    target: '0.7x usual, with the log and the delivered messages level',
    hubOnly: true,
    baseline: 'usual',
    configure: (config) => Object.assign(config, { retention: { events: '10s', messages: '10s' } }),
    async measure(driver) {
      const log = join(driver.target.folder, 'data', 'log.sqlite');
      const rounds: { rate: number; log: number; kept: number }[] = [];
      for (let round = 0; round < 10; round++) {
        const rate = (await driver.flood({ events: 1_000_000 }))['messages/s'];
        const kept = (await driver.status()).destinations[0]?.delivered ?? 0;
        rounds.push({ rate, log: (statSync(log, { throwIfNoEntry: false })?.size ?? Number.NaN) / 2 ** 20, kept });
      }
      const [early, late] = [rounds[1], rounds[9]] as [(typeof rounds)[0], (typeof rounds)[0]];
      return {
        'messages/s': rounds.length / rounds.reduce((sum, { rate }) => sum + 1 / rate, 0),
        'log MB at 2M': early.log,
        'log MB at 10M': late.log,
        'messages kept at 2M': early.kept,
        'messages kept at 10M': late.kept,
      };
    },
  },
];
