import { positionAt } from '../model/numbering.ts';
import type { Database } from '../sql/database.ts';
import { markTrimmed, readChannel } from '../store/channels.ts';
import { trimNotes } from '../store/event-notes.ts';
import { SIGHTINGS_A_SWEEP, sweepSightings } from '../store/seen-events.ts';
import type { Stream } from './stream.ts';

/** Trims a channel's log and what the store keeps about its events. */
export class EventRetention {
  private sweptTo = 0;

  constructor(
    private readonly db: Database,
    private readonly stream: Stream,
  ) {}

  /** Removes the events from before `cutoff`, but never one that the subscriber has not processed. */
  async trim(cutoff: number): Promise<void> {
    const { log } = this.stream;
    const { row, bounds, mismatch } = await this.stream.check();
    if (mismatch) return;
    const start = Math.min(await log.offsetAt(cutoff), row.cursor - row.base);
    if (start > bounds.start) await log.trim(start);
    const trimmedTo = positionAt(row, Math.max(start, bounds.start));
    // After a rebase, the event IDs of the lost log are remembered until the new log's own events begin to expire.
    if (trimmedTo > Math.max(row.trimmedTo, row.floor)) {
      await this.db.transaction(async (tx) => {
        markTrimmed(tx, row.id, trimmedTo);
        trimNotes(tx, row.id, trimmedTo);
      });
    }
    await this.sweep(start - bounds.start);
  }

  /** Covers ten times as many event IDs as have just expired, so that the expired stay near a tenth of them all. */
  private async sweep(expired: number): Promise<void> {
    for (let covered = 0; covered < expired * 10; covered += SIGHTINGS_A_SWEEP) {
      const next = await this.db.transaction(async (tx) =>
        sweepSightings(tx, await readChannel(tx, this.stream.channel.name), this.sweptTo),
      );
      this.sweptTo = next ?? 0;
      if (next === undefined) return;
    }
  }
}
