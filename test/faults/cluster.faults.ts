import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { repeats, violations } from '../checker/checker.ts';
import { FAULTS } from './faults.ts';
import { PATIENCE, patiently, startRig } from './rig.ts';

const seed = Number(process.env.POSTRIDER_FAULTS_SEED ?? 1);
const faults = Number(process.env.POSTRIDER_FAULTS_COUNT ?? FAULTS.length);
const events = Number(process.env.POSTRIDER_FAULTS_EVENTS ?? 50_000);

test(`three nodes keep the promises through ${faults} faults and at least ${events} events (seed ${seed})`, {
  timeout: 300_000 + faults * PATIENCE + events,
}, async () => {
  const rig = await startRig(seed);
  const { load, random, nodes } = rig;
  const firstRound = [...FAULTS];
  const weighted = FAULTS.flatMap((fault) => Array(fault.weight).fill(fault));
  const tally: Record<string, number> = {};

  let striking = true;
  async function publish() {
    while (striking || load.published.length < events) await load.publishBatch().then(() => load.keepPace());
  }

  async function strike() {
    await load.flowing(PATIENCE);
    for (let count = 1; count <= faults; count++) {
      const fault = firstRound.splice(random.below(firstRound.length), 1)[0] ?? random.pick(weighted);
      await sleep(random.below(200));
      const started = Date.now();
      await fault.strike(rig);
      await load.flowing(PATIENCE);
      tally[fault.name] = (tally[fault.name] ?? 0) + 1;
      console.log(`${count}. ${fault.name}: over in ${Date.now() - started} ms, at ${load.published.length} events`);
    }
  }

  await Promise.all([publish(), strike().finally(() => (striking = false))]);
  await patiently(() => nodes[0].idle());
  const history = await load.history(nodes[0]);
  const found = violations(history);
  const count = (kind: string) => found.filter((violation) => violation.kind === kind).length;
  console.log({
    events: history.published.length,
    faults: tally,
    lost: count('lost'),
    outOfOrder: count('out-of-order'),
    repeats: repeats(history),
    notifications: history.seen.length,
    heldOrSuperseded: history.undelivered.length,
    findings: history.findings.length,
    publishesSentAgain: load.refusals,
    slowest503: load.slowestRefusal,
  });
  expect(found.slice(0, 20)).toEqual([]);
  for (const node of nodes) await patiently(async () => expect((await node.get('/v1/status')).problems).toEqual([]));
});
