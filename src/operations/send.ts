import { v7 } from 'uuid';
import { z } from 'zod';
import { Problem } from '../model/problem.ts';
import { EXCLUSIONS, SEND_STATES, type Send, type SendRequest } from '../model/send.ts';
import { Audience } from '../send/audience.ts';
import { SEND_ADDED } from '../send/run-sends.ts';
import { Target } from '../send/target.ts';
import { LOCK_SETUP } from '../sql/sql.ts';
import {
  countRecords,
  findSend,
  hasEnded,
  lockSend,
  newestSends,
  saveSend,
  trimSends,
  unfinishedSends,
} from '../store/sends.ts';
import { duplicateWarning } from '../unicity/duplicate-warning.ts';
import { requireWarehouse } from '../warehouse/read-table.ts';
import { isoTime, operation, pageSize, term, timestamp } from './operation.ts';
import { warning } from './send-record.ts';

const sendSchema = z.object({
  id: z.string(),
  destination: z.string(),
  where: z.string(),
  table: z.string().nullable(),
  dryRun: z.boolean(),
  state: z
    .enum(SEND_STATES)
    .describe('It is done once every message is queued, which may be before they are delivered'),
  createdAt: timestamp,
  total: z.int().nullable().describe('How many records there were at the start. Null for a table'),
  examined: z.int(),
  queued: z.int().describe('In a dry run, how many would be'),
  refreshed: z.int().describe("Queued rows of a table that carry the hub's values, which differed"),
  duplicates: z.int(),
  deleted: z.int(),
  incomplete: z.int().describe('Left out because a field that the message or the formula needs is unknown'),
  failed: z.int().describe('Left out because the formula has no answer, or a value does not fit its field'),
  excluded: z
    .array(z.object({ record: z.string(), as: z.enum(EXCLUSIONS), reason: z.string() }))
    .describe('The first ten of each kind'),
  warning,
  error: z.string().nullable(),
});

const UNBEGUN = { examined: 0, queued: 0, refreshed: 0, duplicates: 0, deleted: 0, incomplete: 0, failed: 0 };

function view({ position: _, ...send }: Send): z.input<typeof sendSchema> {
  return { ...send, createdAt: isoTime(send.createdAt) };
}

function found(send: Send | undefined, id: string): Send {
  if (!send) throw new Problem('not-found', `There is no send ${id}, or it is past retention.`);
  return send;
}

function asksTheSame(a: SendRequest, b: SendRequest): boolean {
  return a.destination === b.destination && a.where === b.where && a.table === b.table && a.dryRun === b.dryRun;
}

export const startSend = operation({
  method: 'POST',
  path: '/v1/sends',
  summary: 'Start sending the records, or the rows of a warehouse table, that meet a formula',
  access: 'admin',
  input: z.strictObject({
    destination: term,
    where: z.string().min(1).max(100_000).describe('A formula. TRUE selects all'),
    table: term.optional(),
    dryRun: z.boolean().default(false),
    id: term.optional().describe('A name for this send. A second call with it gives the first send, and starts none'),
  }),
  output: sendSchema,
  async run(hub, { id = v7(), table = null, where, dryRun, ...input }) {
    const { db, config } = hub;
    const createdAt = hub.clock.now();
    const target = new Target(hub, input.destination);
    // Refuses a bad formula now, not when the send's turn comes.
    new Audience(target, where, createdAt);
    if (table) requireWarehouse(hub);
    const { name: destination, channel } = target.destination;
    const request: SendRequest = { destination, where, table, dryRun };
    const total = table ? null : await db.read((reader) => countRecords(reader, channel.name));
    const warning =
      (table && (await duplicateWarning(hub, table))) || (await duplicateWarning(hub, channel.name)) || null;
    if (warning) hub.logger.warn({ send: id, destination }, warning);

    const send = await db.transaction(async (tx) => {
      tx.run(LOCK_SETUP);
      trimSends(tx, createdAt - config.retention.messages);
      const [named, unfinished] = await Promise.all([findSend(tx, id), unfinishedSends(tx)]);
      if (named && !asksTheSame(named, request)) throw new Problem('wrong-state', `Another send has the ID ${id}.`);
      const twin = named ?? unfinished.find((other) => asksTheSame(other, request));
      if (twin) return twin;
      const fresh: Send = {
        id,
        ...request,
        state: 'waiting',
        createdAt,
        total,
        ...UNBEGUN,
        excluded: [],
        position: '',
        warning,
        error: null,
      };
      saveSend(tx, fresh);
      return fresh;
    });
    db.signals.send(SEND_ADDED);
    return view(send);
  },
});

export const showSend = operation({
  method: 'GET',
  path: '/v1/sends/{id}',
  summary: 'Say how far a send has got, and what it left out',
  access: 'admin',
  input: z.strictObject({ id: term }),
  output: sendSchema,
  run: async ({ db }, { id }) => view(found(await db.read((reader) => findSend(reader, id)), id)),
});

export const listSends = operation({
  method: 'GET',
  path: '/v1/sends',
  summary: 'List the sends, newest first',
  access: 'admin',
  input: z.strictObject({ limit: pageSize(50, 1000) }),
  output: z.object({ sends: z.array(sendSchema) }),
  run: async ({ db }, { limit }) => ({ sends: (await db.read((reader) => newestSends(reader, limit))).map(view) }),
});

export const cancelSend = operation({
  method: 'POST',
  path: '/v1/sends/{id}/cancel',
  summary: 'Stop a send. The messages that it has queued stay',
  access: 'admin',
  input: z.strictObject({ id: term }),
  output: sendSchema,
  run: ({ db }, { id }) =>
    db.transaction(async (tx) => {
      const send = found(await lockSend(tx, id), id);
      if (hasEnded(send)) throw new Problem('wrong-state', `The send ${id} has ended: ${send.state}.`);
      const cancelled: Send = { ...send, state: 'cancelled' };
      saveSend(tx, cancelled);
      return view(cancelled);
    }),
});
