import type { Channel } from '../../model/channel.ts';
import type { Event } from '../../model/event.ts';
import { groupBy } from '../../runtime/collections.ts';
import { type Services, streamNamed } from '../../services/services.ts';
import type { Reader } from '../../sql/database.ts';
import { type EventNote, loadNotes } from '../../store/event-notes.ts';
import { loadRecords } from '../../store/records.ts';
import { listSetAside } from '../../store/set-aside.ts';
import { whenSettled } from '../../subscriber/settled.ts';
import { asSalesforceError, failedSave, rolledBack, SalesforceError, type SaveResult } from '../salesforce-error.ts';
import type { Asker } from './access.ts';
import { findTargets, isDeleted, WRITE_PATIENCE } from './targets.ts';
import { eventOf, ownedFieldError, type Target, type Write } from './write.ts';

export interface Saved {
  readonly id: string;
  readonly created: boolean;
}

export type Outcome = Saved | SalesforceError;

/** Gives a refusal as a value, so that it fails only its own record. */
export function orRefusal<T>(work: () => T): T | SalesforceError {
  try {
    return work();
  } catch (error) {
    if (error instanceof SalesforceError) return error;
    throw error;
  }
}

export const wasCreated = (outcome: Outcome): boolean => 'created' in outcome && outcome.created;

export function saveResult(outcome: Outcome): SaveResult {
  return outcome instanceof SalesforceError ? failedSave(outcome) : { id: outcome.id, success: true, errors: [] };
}

/** What became of an event that the subscriber has processed. */
async function outcomeOf(
  reader: Reader,
  { channel, table }: { channel: Channel; table: number },
  event: Event,
  replayId: number,
  note: EventNote | undefined,
): Promise<Outcome> {
  const { id, fields, origin } = event;
  if (note && 'skipped' in note) {
    const [found] = await listSetAside(reader, { channel: table, replayIds: [replayId] }, 0, 1);
    if (found?.code === 'record-deleted') return isDeleted();
    const message = `The change was not applied, but set aside for an admin under replay ID ${replayId}. ${found?.reason ?? ''}`;
    return new SalesforceError(400, 'CANNOT_INSERT_UPDATE_ACTIVATE_ENTITY', message);
  }
  if (!note || note.change === 'CREATE') return { id, created: true };
  if (event.change === 'delete' && note.change !== 'DELETE') return isDeleted();

  // The owner may have written between the check of this write and its turn.
  const doubtful = channel.fields.all.filter(
    ({ name, owner }) => owner && owner !== origin.writer && name in fields && !note.changed.includes(name),
  );
  const stored = doubtful.length > 0 ? (await loadRecords(reader, table, [id])).get(id) : undefined;
  const ignored = doubtful.find(({ name }) => (stored?.fields[name] ?? null) !== fields[name]);
  return ignored ? ownedFieldError(channel, ignored.name, 'The other fields were saved.') : { id, created: false };
}

async function apply(hub: Services, channel: Channel, events: readonly Event[]): Promise<Outcome[]> {
  const stream = streamNamed(hub, channel.name);
  const replayIds = await stream.append(events);
  const last = replayIds.at(-1) as number;
  const outcomes = await whenSettled(hub, stream, WRITE_PATIENCE, async (reader, { id: table, cursor }) => {
    if (cursor < last) return undefined;
    const notes = await loadNotes(reader, table, replayIds[0] as number, last);
    return Promise.all(
      replayIds.map((replayId, index) =>
        outcomeOf(reader, { channel, table }, events[index] as Event, replayId, notes.get(replayId)),
      ),
    );
  }).catch((error) => hub.logger.error({ err: error }, 'The outcome of a write could not be read.'));
  // A caller that took this for a plain failure would send the change again.
  const late = ({ id }: Event): SalesforceError => {
    const message = `The change to ${id} is logged, but the hub cannot say yet that it is applied. It need not be sent again.`;
    return new SalesforceError(503, 'REQUEST_RUNNING_TOO_LONG', message);
  };
  return outcomes || events.map(late);
}

/**
 * Publishes writes as change events, and gives each one's outcome once it is applied. Under `allOrNone` nothing is
 * published unless every write passes its checks, but what the subscriber then sets aside cannot undo the rest.
 */
export async function save(
  asker: Asker,
  items: readonly (Write | SalesforceError)[],
  allOrNone = false,
): Promise<Outcome[]> {
  const { hub } = asker;
  const outcomes = new Map<Write, Outcome>();
  const events = new Map<Write, Event>();
  const inGroups = (
    writes: Iterable<Write>,
    step: (channel: Channel, group: Write[]) => Promise<void>,
  ): Promise<unknown> =>
    Promise.all(
      [...groupBy(writes, ({ channel }) => channel)].map(([channel, group]) =>
        // One object's trouble must not hide that another's records were saved.
        step(channel, group).catch((error) => {
          const refusal = asSalesforceError(error, hub.logger);
          for (const write of group) outcomes.set(write, refusal);
        }),
      ),
    );

  const writes = items.filter((item): item is Write => !(item instanceof SalesforceError));
  await inGroups(writes, async (channel, group) => {
    const targets = await findTargets(hub, channel, group);
    for (const [index, write] of group.entries()) {
      const target = targets[index] as Target | SalesforceError;
      const event = target instanceof SalesforceError ? target : orRefusal(() => eventOf(asker, write, target));
      if (event instanceof SalesforceError) outcomes.set(write, event);
      else events.set(write, event);
    }
  });
  if (!allOrNone || events.size === items.length) {
    await inGroups(events.keys(), async (channel, group) => {
      const applied = await apply(
        hub,
        channel,
        group.map((write) => events.get(write) as Event),
      );
      for (const [index, write] of group.entries()) outcomes.set(write, applied[index] as Outcome);
    });
  }
  return items.map((item) => (item instanceof SalesforceError ? item : (outcomes.get(item) ?? rolledBack())));
}
