import { finderFor } from '../messages/selection.ts';
import type { Services } from '../services/services.ts';
import type { Reader } from '../sql/database.ts';
import { listOutboxes, type Outbox } from '../store/outboxes.ts';
import { earliestDue } from '../store/parked-search.ts';

/** A retry is due from its time, and an untried message from when its event was published. */
async function dueSinceOf({ config }: Services, reader: Reader, outbox: Outbox): Promise<number> {
  const finder = finderFor(reader, outbox, config);
  const [parked, unparked] = await Promise.all([earliestDue(reader, outbox.id), finder.firstUnparked()]);
  const rows = await finder.load([...parked, ...unparked]);
  return Math.min(...rows.map(({ due, message }) => due || message.time));
}

/** By destination, the time from which a message has been due. One that waits for its retry is not. */
export function dueSince(hub: Services): Promise<Map<string, number>> {
  return hub.db.read(async (reader) => {
    const times = new Map<string, number>();
    for (const outbox of await listOutboxes(reader)) {
      const since = await dueSinceOf(hub, reader, outbox);
      if (since <= hub.clock.now()) times.set(outbox.name, since);
    }
    return times;
  });
}
