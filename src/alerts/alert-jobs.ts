import { v7 } from 'uuid';
import type { Job } from '../cluster/ownership.ts';
import { SECOND } from '../model/duration.ts';
import type { Loop } from '../runtime/loop.ts';
import type { Services } from '../services/services.ts';
import { addUnpublished, loadTopics, loadUnpublished, removeUnpublished } from '../store/alerts.ts';
import { checkFence, type Fence } from '../store/owners.ts';
import { observe, observeFindings } from './observe.ts';
import { logAlert, publishAlerts } from './raise.ts';
import type { Topic } from './topic.ts';
import { Topics } from './topics.ts';

export function alertJobs(hub: Services): [name: string, job: Job][] {
  return [['alerts', (fence, loop) => watch(hub, fence, loop)]];
}

/**
 * Polls the store, which costs the events' path nothing. An alert is stored in the transaction that moves its
 * watermark, and then published under a stored event ID, so a crash neither loses nor doubles it.
 */
async function watch(hub: Services, fence: Fence, loop: Loop): Promise<void> {
  const { db, config, clock } = hub;
  const topics = new Topics(await db.read(loadTopics<Topic>));
  for (let unpublished = true; loop.running; unpublished = false) {
    const newFindings = await db.read((reader) => observe(reader, topics, config, clock.now()));
    // New findings are counted first, since they may belong to a burst that would seem to have ended.
    let due = newFindings ? [] : topics.takeDue(config.alerts, clock.now());
    let more = false;
    if (newFindings || topics.changed) {
      more = await db.transaction(async (tx) => {
        await checkFence(tx, fence);
        const more = newFindings && (await observeFindings(tx, topics));
        if (newFindings) due = topics.takeDue(config.alerts, clock.now());
        topics.save(tx);
        for (const alert of due) {
          // Logged first, so that it is on record even if the store or the log cannot take it.
          logAlert(hub, alert);
          addUnpublished(tx, { ...alert, eventId: v7() });
        }
        return more;
      });
    }
    if (unpublished || due.length > 0) await publish(hub);
    if (more) loop.progress();
    else await loop.idle(SECOND);
  }
}

async function publish(hub: Services): Promise<void> {
  const alerts = await hub.db.read(loadUnpublished);
  if (alerts.length === 0) return;
  await publishAlerts(hub, alerts);
  await hub.db.transaction(async (tx) =>
    removeUnpublished(
      tx,
      alerts.map(({ eventId }) => eventId),
    ),
  );
}
