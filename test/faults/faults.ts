import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import type { Line } from '../services/line.ts';
import { PATIENCE, type Rig } from './rig.ts';

export interface Fault {
  readonly name: string;
  /** How often it is drawn once each has had a turn. The slow ones are rare. */
  readonly weight: number;
  /** Breaks something, and returns when it is whole again. */
  strike(rig: Rig): Promise<void>;
}

const PROBE = [{ fields: { Note__c: 'probe' } }, 'Probe__e'] as const;
/** The hub's limit is 12 s. */
const PROMPTLY = 15_000;

/** With `lasting`, the node stays away until another has taken its job and events flow without it. */
function nodeFault(how: 'kill' | 'stop' | 'pause', lasting: boolean): Fault['strike'] {
  return async ({ busyNode, away, load, random }) => {
    const { node, replaced } = await busyNode();
    away.add(node);
    await node.server[how]();
    if (lasting) await replaced().then(() => load.flowing(PATIENCE));
    else if (how === 'pause') await sleep(500 + random.below(4000));
    node.server.resume();
    await node.server.start();
    away.delete(node);
  };
}

function postgresFault(how: 'kill' | 'stop'): Fault['strike'] {
  return async ({ postgres }) => {
    await postgres.server[how]();
    await postgres.server.start();
  };
}

/** Events must flow under the new leader before the old one is back. */
function leaderFault(how: 'kill' | 'stop'): Fault['strike'] {
  return async ({ leader, load }) => {
    const broker = await leader();
    await broker[how]();
    await load.flowing(PATIENCE);
    await broker.start();
  };
}

/** The connections stay half-open until events flow again, so the hub has to give them up by itself. */
async function halfOpen({ load }: Rig, lines: readonly Line[], meanwhile: () => Promise<unknown>) {
  for (const line of lines) line.silence();
  await meanwhile();
  for (const line of lines) line.mend();
  await load.flowing(PATIENCE);
  for (const line of lines) line.cut();
}

async function expectBackPressure({ nodes }: Rig) {
  for (const time of await Promise.all(nodes.map((node) => node.expectBackPressure(...PROBE))))
    expect(time).toBeLessThan(PROMPTLY);
}

export const FAULTS: readonly Fault[] = [
  { name: 'kill -9 of a node', weight: 9, strike: nodeFault('kill', false) },
  { name: 'kill -9 of a node, until it is replaced', weight: 1, strike: nodeFault('kill', true) },
  { name: 'SIGSTOP of a node', weight: 12, strike: nodeFault('pause', false) },
  { name: 'SIGSTOP of a node, until it is replaced', weight: 3, strike: nodeFault('pause', true) },
  { name: 'SIGTERM of a node', weight: 2, strike: nodeFault('stop', true) },
  { name: 'restart of PostgreSQL', weight: 6, strike: postgresFault('stop') },
  { name: 'crash of PostgreSQL', weight: 6, strike: postgresFault('kill') },
  { name: 'stop of the Kafka leader', weight: 1, strike: leaderFault('stop') },
  { name: 'kill -9 of the Kafka leader', weight: 1, strike: leaderFault('kill') },
  {
    name: 'kill -9 of every broker',
    weight: 0,
    async strike(rig) {
      await Promise.all(rig.kafka.nodes.map((broker) => broker.kill()));
      await expectBackPressure(rig);
      await Promise.all(rig.kafka.nodes.map((broker) => broker.start()));
    },
  },
  {
    name: 'cut connections to PostgreSQL',
    weight: 20,
    async strike({ databaseLines }) {
      for (const line of databaseLines.values()) line.cut();
    },
  },
  {
    name: 'cut connections to Kafka',
    weight: 20,
    async strike({ kafkaLines }) {
      for (const line of kafkaLines) line.cut();
    },
  },
  {
    name: 'half-open connections to PostgreSQL',
    weight: 1,
    strike: (rig) => halfOpen(rig, [...rig.databaseLines.values()], () => sleep(1000)),
  },
  {
    name: 'half-open connections to Kafka',
    weight: 1,
    strike: (rig) => halfOpen(rig, rig.kafkaLines, () => expectBackPressure(rig)),
  },
];
