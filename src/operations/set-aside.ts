import { z } from 'zod';
import type { Channel } from '../model/channel.ts';
import type { Change, Event } from '../model/event.ts';
import { Problem } from '../model/problem.ts';
import { type Services, streamNamed } from '../services/services.ts';
import { lockChannel, readChannel } from '../store/channels.ts';
import {
  countSetAside,
  listSetAside,
  removeSetAside,
  SET_ASIDE_CODES,
  type SetAsideEvent,
} from '../store/set-aside.ts';
import { settleFindings } from '../unicity/primary-keys.ts';
import { eventSchema, viewEvent } from './events.ts';
import { count, operation, pageOf, pageSize, replayId, term } from './operation.ts';

export const setAsideSchema = eventSchema.extend({ code: z.enum(SET_ASIDE_CODES), reason: z.string() });

export function viewSetAside(channel: Channel, event: SetAsideEvent): z.input<typeof setAsideSchema> {
  return { ...viewEvent(channel, event), code: event.code, reason: event.reason };
}

export const listSetAsideEvents = operation({
  method: 'GET',
  path: '/v1/events/{name}/set-aside',
  summary: 'List the events that wait for an admin to apply or discard them',
  access: 'admin',
  input: z.strictObject({ name: term, after: replayId.default(0), limit: pageSize(100, 1000) }),
  output: z.object({
    total: z.int(),
    events: z.array(setAsideSchema),
    next: z.int().nullable(),
    upTo: z.int().describe('No event in the total has a higher replay ID'),
  }),
  run(hub, { name, after, limit }) {
    const { channel } = streamNamed(hub, name);
    return hub.db.read(async (reader) => {
      const { id, cursor } = await readChannel(reader, channel.name);
      const filter = { channel: id };
      const [total, found] = await Promise.all([
        countSetAside(reader, filter),
        listSetAside(reader, filter, after, limit + 1),
      ]);
      const { items, next } = pageOf(found, limit, (event) => event.replayId);
      return { total, events: items.map((event) => viewSetAside(channel, event)), next, upTo: cursor };
    });
  },
});

const selection = z.strictObject({
  name: term,
  replayIds: z.array(z.int()).max(10_000).optional(),
  all: z.boolean().default(false),
  upTo: z.int().optional().describe("A list's upTo. It leaves alone those that came after that list"),
});

/**
 * The chosen events, a page at a time. Those that are set aside meanwhile lie past the cursor as it is now, and are
 * left alone: an applied event that fails again is one of them.
 */
async function* pagesOf(
  { db }: Services,
  name: string,
  { replayIds, all, upTo }: z.output<typeof selection>,
): AsyncGenerator<SetAsideEvent[]> {
  if (all === (replayIds !== undefined)) throw new Problem('invalid-request', 'Give either replayIds, or all: true.');
  const { id, cursor } = await db.read((reader) => readChannel(reader, name));
  const last = Math.min(cursor, upTo ?? cursor);
  for (let after = 0; after < last; ) {
    const found = await db.read((reader) => listSetAside(reader, { channel: id, replayIds }, after, 200));
    yield found.filter((event) => event.replayId <= last);
    after = found.at(-1)?.replayId ?? last;
  }
}

/** The event as an admin means it: a create overwrites the record, and an update brings it back if it is deleted. */
function overriding({ replayId, code, event }: SetAsideEvent, isObject: boolean, time: number): Event {
  const overrides: Partial<Record<Change, Change>> = {
    create: 'upsert',
    update: code === 'record-deleted' ? 'undelete' : 'update',
  };
  const change = (isObject && overrides[event.change]) || event.change;
  return {
    ...event,
    change,
    repeatable: undefined,
    version: undefined,
    time,
    origin: { ...event.origin, applies: replayId },
  };
}

const action = { method: 'POST', access: 'admin', input: selection, output: count } as const;

export const applySetAsideEvents = operation({
  ...action,
  path: '/v1/events/{name}/set-aside/apply',
  summary: 'Publish set-aside events again, to be applied over the records as they are now',
  async run(hub, input) {
    const stream = streamNamed(hub, input.name);
    let applied = 0;
    for await (const page of pagesOf(hub, stream.channel.name, input)) {
      const events = page.filter((event) => event.code !== 'unreadable');
      await stream.append(events.map((event) => overriding(event, stream.channel.kind === 'object', hub.clock.now())));
      applied += events.length;
    }
    return { count: applied };
  },
});

export const discardSetAsideEvents = operation({
  ...action,
  path: '/v1/events/{name}/set-aside/discard',
  summary: 'Give up on set-aside events for good',
  async run(hub, input) {
    const { channel } = streamNamed(hub, input.name);
    let discarded = 0;
    for await (const page of pagesOf(hub, channel.name, input)) {
      if (page.length === 0) break;
      const replayIds = page.map((event) => event.replayId);
      discarded += await hub.db.transaction(async (tx) => {
        const removed = await removeSetAside(tx, { channel: (await lockChannel(tx, channel.name)).id, replayIds });
        await settleFindings(tx, removed, hub.clock.now());
        return removed.length;
      });
    }
    return { count: discarded };
  },
});
