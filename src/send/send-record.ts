import { Problem } from '../model/problem.ts';
import { storedId } from '../model/stored-id.ts';
import type { Transaction } from '../sql/database.ts';
import type { Outbox } from '../store/outboxes.ts';
import { loadRecords, saveRecords } from '../store/records.ts';
import { holdOn } from '../subscriber/holds.ts';
import type { Target } from './target.ts';

/** Adds one message with a record's current values, whatever the rules say. A duplicate's is held like any other. */
export async function queueRecord(
  tx: Transaction,
  target: Target,
  given: string,
): Promise<{ outbox: Outbox; seq: number }> {
  const object = target.destination.channel;
  const id = storedId(object, given);
  const { channel, keys, writer } = await target.lock(tx);
  const record = (await loadRecords(tx, channel.id, [id])).get(id);
  if (!record) throw new Problem('not-found', `${object.name} has no record ${id}.`);
  if (record.deleted) throw new Problem('wrong-state', `${id} is deleted, so there is nothing to send.`);
  const gap = holdOn([], undefined, record, target.unknownIn(record));
  if (gap) throw new Problem('wrong-state', gap.reason);

  writer.add(target.draft(id, record), record, holdOn(keys, record.duplicateOn, record, []));
  writer.flush();
  saveRecords(tx, channel.id, [[id, record]]);
  const seq = writer.outbox.lastSeq + 1;
  return { outbox: { ...writer.outbox, lastSeq: seq }, seq };
}
