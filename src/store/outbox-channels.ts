import { Problem } from '../model/problem.ts';
import type { Transaction } from '../sql/database.ts';
import { lockChannel } from './channels.ts';
import { listOutboxes, lockOutboxes, type Outbox, updateOutbox } from './outboxes.ts';
import { countRows, countUnparked } from './parked-search.ts';

async function countWaiting(tx: Transaction, outbox: Outbox): Promise<number> {
  const states = ['pending', 'held', 'behind', 'dead'] as const;
  const counts = await Promise.all([
    countUnparked(tx, outbox, 'pending'),
    ...states.map((state) => countRows(tx, { outbox: outbox.id, state })),
  ]);
  return counts.reduce((sum, count) => sum + count);
}

/**
 * Points each outbox at the channel that the config now gives it, in the transaction that adopts that config. Refuses
 * while messages wait, since they would be sent as records of the new channel.
 */
export async function followChannels(
  tx: Transaction,
  wanted: readonly { name: string; channel: string }[],
): Promise<void> {
  const channels = new Map(wanted.map(({ name, channel }) => [name, channel]));
  const moved = (await listOutboxes(tx)).filter(({ name, channel }) => (channels.get(name) ?? channel) !== channel);
  // Another node may be in the middle of a run under the old config.
  for (const { channel } of moved) await lockChannel(tx, channel);
  const ids = moved.map(({ id }) => id);
  for (const outbox of await lockOutboxes(tx, ids)) {
    const channel = channels.get(outbox.name);
    const waiting = await countWaiting(tx, outbox);
    if (waiting > 0) {
      throw new Problem(
        'invalid-config',
        `The object of ${outbox.name} cannot change from ${outbox.channel} to ${channel} while ${waiting} of its messages wait. Deliver or discard them under the old config, or use a new name for ${channel}.`,
      );
    }
    updateOutbox(tx, outbox, { channel });
  }
}
