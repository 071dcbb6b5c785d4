import type { Config } from '../config/config.ts';
import { ALERTS } from '../model/alert.ts';
import { groupBy } from '../runtime/collections.ts';
import type { Reader, Transaction } from '../sql/database.ts';
import { type Gauges, heldAfter, parkedReason, readGauges, setAsideAfter, takeNewFindings } from '../store/alerts.ts';
import type { Topics } from './topics.ts';

const FINDINGS_A_STEP = 2000;

/** Notes what has passed the watermarks, and says whether there are new findings. Trouble with an alert raises none. */
export async function observe(reader: Reader, topics: Topics, config: Config, now: number): Promise<boolean> {
  const { outboxes, channels, newFindings } = await readGauges(reader);
  for (const outbox of outboxes) {
    if (config.destinations.get(outbox.name)?.channel === ALERTS) continue;
    observeOutage(topics, outbox);
    await observeDeaths(reader, topics, outbox);
    await observeHolds(reader, topics, outbox, now - config.alerts.heldFor);
  }
  for (const { id, name, lastSetAside } of channels) {
    const topic = topics.get('set-aside', name);
    if (name === ALERTS.name || (lastSetAside ?? 0) <= topic.position) continue;
    const { count, position, reason } = await setAsideAfter(reader, id, topic.position);
    topics.add(topic, count, position, [reason]);
  }
  return newFindings;
}

type OutboxGauges = Gauges['outboxes'][number];

function observeOutage(topics: Topics, { name, downSince, reason }: OutboxGauges): void {
  const topic = topics.get('outage', name);
  const position = Number(downSince !== null);
  if (position !== topic.position) topics.add(topic, 1, position, [reason]);
}

async function observeDeaths(
  reader: Reader,
  topics: Topics,
  { id, name, deaths, lastDead }: OutboxGauges,
): Promise<void> {
  const topic = topics.get('deaths', name);
  if (deaths > topic.position) {
    topics.add(topic, deaths - topic.position, deaths, [await parkedReason(reader, id, lastDead ?? 0)]);
  } else if (lastDead === null && topic.toldAt.length > 0) {
    // An admin has emptied the queue, so the next dead letter is news again.
    topics.forget(topic);
  }
}

async function observeHolds(
  reader: Reader,
  topics: Topics,
  { id, name, lastHeld }: OutboxGauges,
  cutoff: number,
): Promise<void> {
  const topic = topics.get('held', name);
  if (lastHeld === null && topic.toldAt.length > 0) topics.forget(topic);
  if ((lastHeld ?? 0) <= topic.position) return;
  const { count, position, reason } = await heldAfter(reader, id, topic.position, cutoff);
  if (count > 0) topics.add(topic, count, position, [reason]);
}

/** Counts some new findings towards their topics, and says whether there may be more. */
export async function observeFindings(tx: Transaction, topics: Topics): Promise<boolean> {
  const findings = await takeNewFindings(tx, FINDINGS_A_STEP);
  for (const [source, ofSource] of groupBy(findings, (finding) => finding.source)) {
    for (const [object, found] of groupBy(ofSource, (finding) => finding.object)) {
      if (object === ALERTS.name) continue;
      topics.add(
        topics.get(`${source}-findings`, object),
        found.length,
        0,
        found.map(({ key }) => key),
      );
    }
  }
  return findings.length === FINDINGS_A_STEP;
}
