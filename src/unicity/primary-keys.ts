import type { Event } from '../model/event.ts';
import { unique } from '../runtime/collections.ts';
import type { Transaction } from '../sql/database.ts';
import { type Duplicate, identityOf, recountFinding, reportDuplicates, resolveFindings } from '../store/findings.ts';
import { countByFinding, type RemovedEvent, type SetAsideEvent, saveSetAside } from '../store/set-aside.ts';

export type Rejection = Omit<SetAsideEvent, 'finding'>;

function duplicateIn(object: string, code: Rejection['code'], event: Event): Duplicate | undefined {
  if (code === 'duplicate-id') return { source: 'stream', object, key: 'Id', keyType: 'primary', value: event.id };
  if (code !== 'duplicate-event-id') return undefined;
  return { source: 'stream', object, key: 'eventId', keyType: 'primary', value: event.eventId };
}

/** Sets events aside, with a finding for each ID or event ID that they duplicate. */
export async function setAside(
  tx: Transaction,
  channel: { readonly id: number; readonly name: string },
  rejections: readonly Rejection[],
  now: number,
): Promise<void> {
  const duplicates = new Map<string, Duplicate>();
  const events = rejections.map((rejection): SetAsideEvent => {
    const duplicate = duplicateIn(channel.name, rejection.code, rejection.event);
    if (duplicate) duplicates.set(identityOf(duplicate), duplicate);
    return { ...rejection, finding: duplicate ? identityOf(duplicate) : null };
  });
  saveSetAside(tx, channel.id, events);
  if (duplicates.size === 0) return;
  const counts = await countByFinding(tx, [...duplicates.keys()]);
  const found = counts.map(({ identity, events }) => ({
    ...(duplicates.get(identity) as Duplicate),
    rows: events + 1,
  }));
  reportDuplicates(tx, found, now);
}

/** Brings up to date the findings of set-aside events that have been applied or discarded. */
export async function settleFindings(tx: Transaction, removed: readonly RemovedEvent[], now: number): Promise<void> {
  const identities = unique(removed.flatMap(({ finding }) => finding ?? []));
  if (identities.length === 0) return;
  const counts = await countByFinding(tx, identities);
  for (const { identity, events } of counts) if (events > 0) recountFinding(tx, identity, events + 1);
  resolveFindings(
    tx,
    counts.filter(({ events }) => events === 0).map(({ identity }) => identity),
    now,
  );
}
