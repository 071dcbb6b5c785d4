import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import type { Source } from '../config/sections/sources.ts';
import { SECOND } from '../model/duration.ts';
import { Problem } from '../model/problem.ts';
import type { Services } from '../services/services.ts';
import type { Reader } from '../sql/database.ts';
import {
  countUnread,
  listUnread,
  loadSource,
  removeUnread,
  requestRetry,
  retryTopic,
  type SourceState,
  type UnreadFilter,
} from '../store/sources.ts';
import { count, isoTime, operation, pageOf, pageSize, replayId, term, timestamp } from './operation.ts';

const RETRY_PATIENCE = 20 * SECOND;

export const sourceSchema = z.object({
  name: z.string(),
  type: z.string(),
  state: z.enum(['reading', 'failing']),
  fault: z.string().nullable(),
  taken: z.int(),
  lastEventAt: timestamp.nullable(),
  lag: z.int().nullable(),
  positions: z.array(z.object({ part: z.string(), at: z.number(), lag: z.int().nullable() })),
  unread: z.int(),
  upTo: z.int().describe('No event among those has a higher ID'),
  missing: z.array(z.string()).describe('The declared fields that it does not supply, as Object.Field'),
  problems: z.array(z.string()),
});

type SourceView = z.output<typeof sourceSchema>;

function missingFields({ mappings }: Source, { supplied }: SourceState): string[] {
  const known = new Map(Object.entries(supplied));
  return mappings.flatMap(({ channel, fields }) =>
    fields
      .filter(({ from }) => known.get(channel.name)?.includes(from.toLowerCase()) === false)
      .map(({ field }) => `${channel.name}.${field.name}`),
  );
}

async function viewSource(reader: Reader, source: Source): Promise<SourceView> {
  const { name, type } = source;
  const [saved, unread] = await Promise.all([loadSource(reader, name), countUnread(reader, { source: name })]);
  const { fault = null, taken } = saved;
  const positions = Object.entries(saved.positions).map(([part, { at, lag = null }]) => ({ part, at, lag }));
  const lags = positions.flatMap(({ lag }) => lag ?? []);
  const missing = missingFields(source, saved);
  const problems = [
    fault !== null && `The source ${name} cannot read: ${fault}`,
    unread > 0 && `The source ${name} could not read ${unread} of its events. See: postrider sources unread ${name}`,
    missing.length > 0 &&
      `The source ${name} does not supply ${missing.join(', ')}. Name each in its map, or list it under without.`,
  ].filter((problem) => problem !== false);
  return {
    name,
    type,
    state: fault === null ? 'reading' : 'failing',
    fault,
    taken,
    lastEventAt: isoTime(saved.lastEventAt),
    lag: lags.length > 0 ? lags.reduce((sum, lag) => sum + lag) : null,
    positions,
    unread,
    upTo: saved.lastUnreadId,
    missing,
    problems,
  };
}

export async function viewSources({ config, db }: Services): Promise<SourceView[]> {
  if (config.sources.all.length === 0) return [];
  return db.read((reader) => Promise.all(config.sources.all.map((source) => viewSource(reader, source))));
}

export function sourceNamed({ config }: Services, name: string): Source {
  const source = config.sources.get(name);
  if (!source) throw new Problem('not-found', `There is no source named ${name}. ${config.sources.hint(name)}`);
  return source;
}

export const listSources = operation({
  method: 'GET',
  path: '/v1/sources',
  summary: 'Say how far each source has read, and what is wrong with it',
  access: 'admin',
  input: z.strictObject({}),
  output: z.object({ sources: z.array(sourceSchema) }),
  run: async (hub) => ({ sources: await viewSources(hub) }),
});

const unreadSchema = z.object({
  id: z.int(),
  part: z.string(),
  offset: z.number(),
  at: timestamp,
  reason: z.string(),
  body: z.string(),
});

export const listUnreadEvents = operation({
  method: 'GET',
  path: '/v1/sources/{name}/unread',
  summary: 'List the events that a source could not read',
  access: 'admin',
  input: z.strictObject({ name: term, after: replayId.default(0), limit: pageSize(50, 200) }),
  output: z.object({ total: z.int(), events: z.array(unreadSchema), next: z.int().nullable() }),
  async run(hub, { name, after, limit }) {
    const filter = { source: sourceNamed(hub, name).name };
    const [total, found] = await hub.db.read((reader) =>
      Promise.all([countUnread(reader, filter), listUnread(reader, filter, after, limit + 1)]),
    );
    const { items, next } = pageOf(found, limit, ({ id }) => id);
    return { total, events: items.map(({ heads: _, at, ...event }) => ({ ...event, at: isoTime(at) })), next };
  },
});

const selection = z.strictObject({
  name: term,
  ids: z.array(z.int()).max(10_000).optional(),
  all: z.boolean().default(false),
  upTo: z.int().optional().describe("The source's upTo. It leaves alone those that came after the count"),
});

/** What the source finds unreadable meanwhile is no part of `all`. */
async function chosen(hub: Services, { name, ids, all, upTo }: z.output<typeof selection>): Promise<UnreadFilter> {
  const source = sourceNamed(hub, name).name;
  if (all === (ids !== undefined)) throw new Problem('invalid-request', 'Give either ids, or all: true.');
  return { source, ids, upTo: upTo ?? (await hub.db.read((reader) => loadSource(reader, source))).lastUnreadId };
}

export const retryUnreadEvents = operation({
  method: 'POST',
  path: '/v1/sources/{name}/unread/retry',
  summary: 'Read unread events again with the config as it is now, unless that would take a record backwards',
  access: 'admin',
  input: selection,
  output: count.extend({ failed: z.int(), waiting: z.int() }),
  async run(hub, input) {
    const filter = await chosen(hub, input);
    const asked = await hub.db.transaction((tx) => {
      requestRetry(tx, filter);
      return countUnread(tx, filter);
    });
    // The source's owner does the work, since only it can keep newer events out meanwhile.
    hub.db.signals.send(retryTopic(filter.source));
    for (const deadline = performance.now() + RETRY_PATIENCE; ; await sleep(50)) {
      const [left, waiting] = await hub.db.read((reader) =>
        Promise.all([countUnread(reader, filter), countUnread(reader, { ...filter, retrying: true })]),
      );
      if (waiting === 0 || performance.now() > deadline)
        return { count: asked - left, failed: left - waiting, waiting };
    }
  },
});

export const discardUnreadEvents = operation({
  method: 'POST',
  path: '/v1/sources/{name}/unread/discard',
  summary: 'Give up on unread events for good',
  access: 'admin',
  input: selection,
  output: count,
  async run(hub, input) {
    const filter = await chosen(hub, input);
    return hub.db.transaction(async (tx) => {
      const count = await countUnread(tx, filter);
      removeUnread(tx, filter);
      return { count };
    });
  },
});
