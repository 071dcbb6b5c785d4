import type { Config } from '../config/config.ts';
import { MINUTE, SECOND } from '../model/duration.ts';
import type { Clock } from '../runtime/clock.ts';
import type { Loop } from '../runtime/loop.ts';
import type { Database, Transaction } from '../sql/database.ts';
import { trimFindings } from '../store/findings.ts';
import { trimMessages } from '../store/message-retention.ts';
import { listOutboxes } from '../store/outboxes.ts';
import { trimSharedChannel } from '../store/shared-channel.ts';
import { EventRetention } from '../subscriber/event-retention.ts';
import type { Stream } from '../subscriber/stream.ts';

export interface RetentionParts {
  readonly config: Config;
  readonly db: Database;
  readonly clock: Clock;
}

/** Forgets what is past retention. Every step is safe to repeat, so it needs no fence. */
export async function runRetention(
  { config, db, clock }: RetentionParts,
  streams: readonly Stream[],
  loop: Loop,
): Promise<void> {
  const { events, messages } = config.retention;
  const interval = Math.max(Math.min(events / 4, messages / 4, MINUTE), SECOND / 10);
  const logs = streams.map((stream) => new EventRetention(db, stream));

  const repeat = async (step: (tx: Transaction) => Promise<boolean>): Promise<void> => {
    while (loop.running && (await db.transaction(step))) loop.progress();
  };

  while (loop.running) {
    const cancel = clock.after(interval, loop.wake);
    await loop.idle(2 * MINUTE);
    cancel();
    if (!loop.running) return;

    const now = clock.now();
    for (const { id } of await db.read(listOutboxes)) await repeat((tx) => trimMessages(tx, id, now - messages));
    await repeat((tx) => trimFindings(tx, now - messages));
    // A log that fails is reported, but not before the others have had their turn.
    const failures: unknown[] = [];
    for (const log of logs) {
      if (loop.running) await log.trim(now - events).catch((error) => failures.push(error));
      loop.progress();
    }
    await repeat(trimSharedChannel);
    if (failures.length > 0) throw failures[0];
  }
}
