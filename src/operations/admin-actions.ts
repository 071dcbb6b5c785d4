import { v7 } from 'uuid';
import { z } from 'zod';
import { toJson } from '../model/json.ts';
import { messageOf, Problem } from '../model/problem.ts';
import { isPlainObject, printable } from '../model/values.ts';
import type { Services } from '../services/services.ts';
import { beginAction, endAction, listActions } from '../store/admin-actions.ts';
import { isoTime, operation, pageOf, pageSize, term, timestamp } from './operation.ts';

/** Only a count: the rest of an answer may be records or replies, which have no place here. */
function summary(result: unknown): string {
  return isPlainObject(result) && typeof result.count === 'number' ? `done, count ${result.count}` : 'done';
}

/** Runs an admin's action, which is on record before it starts. */
export async function recorded<T>(
  { db, clock, logger }: Services,
  who: { readonly client: string; readonly address: string },
  action: string,
  input: unknown,
  run: () => Promise<T>,
): Promise<T> {
  const id = v7();
  await db.transaction(async (tx) => beginAction(tx, { id, at: clock.now(), ...who, action, input: toJson(input) }));
  const end = async (outcome: string): Promise<void> => {
    logger.info({ ...who, action, outcome }, `${who.client} ran ${action}.`);
    await db.transaction(async (tx) => endAction(tx, id, printable(outcome)));
  };
  try {
    const result = await run();
    await end(summary(result));
    return result;
  } catch (error) {
    await end(error instanceof Problem ? `refused: ${messageOf(error).slice(0, 500)}` : 'failed');
    throw error;
  }
}

const adminAction = z.object({
  id: z.string(),
  at: timestamp,
  client: z.string(),
  address: z.string(),
  action: z.string(),
  input: z.string().describe('JSON'),
  outcome: z.string().nullable().describe('Null while it runs, or if the hub died meanwhile'),
});

export const listAdminActions = operation({
  method: 'GET',
  path: '/v1/actions',
  summary: 'List what admins have done, newest first',
  access: 'admin',
  input: z.strictObject({ after: term.optional(), limit: pageSize(100, 1000) }),
  output: z.object({ actions: z.array(adminAction), next: z.string().nullable() }),
  async run({ db }, { after, limit }) {
    const found = await db.read((reader) => listActions(reader, after, limit + 1));
    const { items, next } = pageOf(found, limit, ({ id }) => id);
    return { actions: items.map((action) => ({ ...action, at: isoTime(action.at) })), next };
  },
});
