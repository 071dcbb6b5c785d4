import { z } from 'zod';
import { MessageActions } from '../messages/actions.ts';
import type { Counted } from '../messages/confirmation.ts';
import { MESSAGE_STATES, type MessageState } from '../messages/finder.ts';
import { resolveSearch } from '../messages/search.ts';
import { finderFor, type OutboxFilter, parseMessageId, resolveSelection } from '../messages/selection.ts';
import { tagOf } from '../model/ids.ts';
import { RawJson } from '../model/json.ts';
import { Problem } from '../model/problem.ts';
import type { Services } from '../services/services.ts';
import type { Reader } from '../sql/database.ts';
import { attemptsOf } from '../store/attempts.ts';
import { type MessageView, messageSchema, valuesJson, viewMessages, viewSeqs } from './message-view.ts';
import { count, fields, isoTime, operation, pageOf, pageSize, term, timestamp } from './operation.ts';

export const filters = {
  state: z.enum(MESSAGE_STATES).optional(),
  destination: term.optional(),
  record: term.optional(),
  code: term.optional(),
  search: term.optional().describe("Text in the record's ID, one of its values or the reason, in any letter case"),
};

const counts = z.array(z.strictObject({ destination: z.string(), upTo: z.int(), count: z.int() }));

const selection = z.strictObject({
  ids: z.array(term).max(10_000).optional(),
  ...filters,
  confirmed: counts
    .max(10_000)
    .optional()
    .describe('The counts of a list with the same filters. The action takes no more than those, and none made since'),
});

const listSchema = z.object({
  total: z.int(),
  counts: counts.describe('The total by destination, for an action to take as confirmed'),
  messages: z.array(messageSchema),
  next: z.string().nullable(),
});

/** Messages are listed by destination, and oldest first within one. */
async function findMessages(
  { config, clock }: Services,
  reader: Reader,
  reached: readonly OutboxFilter[],
  after: string | undefined,
  limit: number,
): Promise<z.output<typeof listSchema>> {
  const start = after === undefined ? undefined : parseMessageId(after);
  const found: MessageView[] = [];
  const counts: Counted[] = [];
  let started = !start;
  for (const { outbox, filter } of reached) {
    const finder = finderFor(reader, outbox, config);
    const count = await finder.count(filter);
    if (count > 0) counts.push({ destination: outbox.name, upTo: outbox.lastSeq, count });
    const resumes = start !== undefined && start.tag === tagOf(outbox.tag, start.seq);
    started ||= resumes;
    if (!started || count === 0 || found.length > limit) continue;
    const seqs = await finder.seqs(filter, resumes ? start.seq : 0, limit + 1 - found.length);
    found.push(...(await viewSeqs(reader, finder, seqs, config, clock.now())));
  }
  const { items: messages, next } = pageOf(found, limit, ({ id }) => id);
  return { total: counts.reduce((sum, { count }) => sum + count, 0), counts, messages, next };
}

export const listMessages = operation({
  method: 'GET',
  path: '/v1/messages',
  summary: 'List messages',
  access: 'admin',
  input: z.strictObject({ ...filters, after: term.optional(), limit: pageSize(100, 1000) }),
  output: listSchema,
  async run(hub, { state, after, limit, ...search }) {
    const states = state ? [state] : MESSAGE_STATES;
    const wanted = await resolveSearch(hub, search, states);
    return hub.db.read(async (reader) =>
      findMessages(hub, reader, await resolveSelection(reader, wanted, states), after, limit),
    );
  },
});

const attempt = z.object({
  at: timestamp,
  milliseconds: z.int(),
  batchSize: z.int(),
  delivered: z.boolean(),
  status: z.int().nullable(),
  code: z.string().nullable(),
  reason: z.string().nullable(),
  reply: z.string().nullable(),
});

export const showMessage = operation({
  method: 'GET',
  path: '/v1/messages/{id}',
  summary: 'Show a message, its values and every request that carried it',
  access: 'admin',
  input: z.strictObject({ id: term }),
  output: messageSchema.extend({ rules: z.array(z.string()), fields, requests: z.array(attempt) }),
  run: ({ db, config, clock }, { id }) =>
    db.read(async (reader) => {
      const [found] = await resolveSelection(reader, { ids: [id] }, MESSAGE_STATES);
      const finder = found && finderFor(reader, found.outbox, config);
      const rows = finder ? await finder.load(await finder.seqs(found.filter, 0, 1)) : [];
      if (!finder || !rows[0]) throw new Problem('not-found', `There is no message ${id}, or it is past retention.`);

      const { message } = rows[0];
      const { outbox } = finder;
      const [view] = await viewMessages(reader, finder, rows, config, clock.now());
      const requests = (await attemptsOf(reader, outbox.id, message.seq)).map(
        ({ at, duration, seqs, status, code, reason, reply }) => {
          return {
            at: isoTime(at),
            milliseconds: duration,
            batchSize: seqs.length,
            delivered: !code,
            status,
            code,
            reason,
            reply,
          };
        },
      );
      const values = new RawJson(valuesJson(config, outbox, message));
      return { ...(view as MessageView), rules: [...message.rules], fields: values, requests };
    }),
});

function requireState(action: string, given: MessageState | undefined, ...taken: MessageState[]): MessageState[] {
  if (given && !taken.includes(given))
    throw new Problem('invalid-request', `${action} takes ${taken.join(' or ')} messages, not ${given} ones.`);
  return given ? [given] : taken;
}

const action = { method: 'POST', access: 'admin', input: selection, output: count } as const;

export const requeueMessages = operation({
  ...action,
  path: '/v1/messages/requeue',
  summary: 'Give dead messages a new deadline, under the same IDs, or with fresh send the current values instead',
  input: selection.extend({ fresh: z.boolean().default(false) }),
  async run(hub, input) {
    requireState('Re-queue', input.state, 'dead');
    return { count: await new MessageActions(hub).requeue(input, input.fresh) };
  },
});

export const retryMessages = operation({
  ...action,
  path: '/v1/messages/retry',
  summary: 'Try pending messages now',
  async run(hub, input) {
    requireState('Retry', input.state, 'pending');
    return { count: await new MessageActions(hub).retry(input) };
  },
});

export const releaseMessages = operation({
  ...action,
  path: '/v1/messages/release',
  summary: 'Send held messages as they are',
  async run(hub, input) {
    requireState('Release', input.state, 'held');
    return { count: await new MessageActions(hub).release(input) };
  },
});

export const discardMessages = operation({
  ...action,
  path: '/v1/messages/discard',
  summary: 'Give up on waiting messages for good',
  async run(hub, input) {
    const { confirmed: _, ...named } = input;
    if (Object.values(named).every((value) => value === undefined)) {
      throw new Problem(
        'invalid-request',
        'Say what to discard: ids, or a state, destination, record, code or search.',
      );
    }
    const states = requireState('Discard', input.state, 'pending', 'held', 'dead');
    return { count: await new MessageActions(hub).discard(input, states) };
  },
});
