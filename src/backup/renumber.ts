import { renewTags } from '../model/ids.ts';
import { type Era, positionAt } from '../model/numbering.ts';
import type { Transaction } from '../sql/database.ts';
import { sql } from '../sql/sql.ts';
import { readChannel, registerChannel } from '../store/channels.ts';
import { listOutboxes } from '../store/outboxes.ts';
import { sharedHead } from '../store/shared-channel.ts';
import { TASKS } from '../store/warehouse.ts';
import type { LogSpan } from './format.ts';

const EPOCH = Date.UTC(2025, 0);
/** More than a hub keeps up on average. */
const IDS_A_MILLISECOND = 100;
const BLIND_GAP = 1_000_000_000;

/** Gives a replay ID above all that can have followed `highest`, the last of a channel in the backup. */
type Jump = (highest: number) => number;

/**
 * Neither the original nor an earlier restore, of this backup or another, can be asked how far it came. A fixed gap would
 * give two restores the same IDs. So IDs go on from a mark that rises with the clock, faster than any of them can.
 */
export function jumpAt(now: number, takenAt: number): Jump {
  const gap = now > takenAt ? (now - takenAt) * IDS_A_MILLISECOND : BLIND_GAP;
  return (highest) => Math.max((now - EPOCH) * IDS_A_MILLISECOND, highest + gap);
}

/** The restored log has at offset 0 what the backup has at `start`. With a jump, IDs rise after the cursor. */
async function renumberChannel(tx: Transaction, { channel, start, end }: LogSpan, jump?: Jump): Promise<void> {
  const row = await readChannel(tx, channel);
  const processed = row.cursor - row.base;
  const base = jump ? jump(row.base + end) - processed : row.base;
  const eras = [...row.eras, ...(jump ? [{ base: row.base, end: processed }] : [])]
    .filter((era) => era.end >= start)
    .map((era): Era => ({ base: era.base + start, end: era.end - start }));
  tx.run(sql`
    UPDATE channels SET base = ${base + start}, eras = ${JSON.stringify(eras)}, floor = ${positionAt(row, start)},
      cursor = ${base + processed}, cursor_event = ${processed > start ? row.cursorEvent : null}, foreign_log = 0
    WHERE id = ${row.id}`);
}

/** Fits a restored store to its new logs, and keeps it from giving out an ID that the original may have given. */
export async function renumber(tx: Transaction, logs: readonly LogSpan[], jump?: Jump): Promise<void> {
  for (const log of logs) {
    await registerChannel(tx, log.channel, false);
    await renumberChannel(tx, log, jump);
  }
  for (const { id, tag, lastSeq } of await listOutboxes(tx)) {
    tx.run(sql`UPDATE outboxes SET tag = ${renewTags(tag, lastSeq)} WHERE id = ${id}`);
  }
  if (!jump) return;

  tx.run(sql`UPDATE shared_head SET last_id = ${jump(await sharedHead(tx))}`);
  // The warehouse may be ahead of the records. A mirror with no state loads them all, above the versions there.
  for (const { channel } of logs) {
    tx.run(sql`UPDATE warehouse_tasks SET body = NULL WHERE name = ${TASKS.mirrorOf(channel)}`);
  }
  // One that was ended since must not come back.
  tx.run(sql`DELETE FROM sessions`);
}
