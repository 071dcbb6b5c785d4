import { z } from 'zod';
import { WAITING_STATES } from '../messages/finder.ts';
import { finderFor, type OutboxFilter, resolveSelection } from '../messages/selection.ts';
import type { Services } from '../services/services.ts';
import type { Reader } from '../sql/database.ts';
import { countCauses } from '../store/parked-search.ts';
import { isoTime, operation, term, timestamp } from './operation.ts';

const groupSchema = z.object({
  destination: z.string(),
  state: z.enum(WAITING_STATES),
  code: z.string().nullable().describe('Null for those that are untried, or only wait behind another'),
  count: z.int(),
  reason: z.string().nullable().describe("The oldest one's"),
  oldestAt: timestamp.nullable(),
});

type Group = z.output<typeof groupSchema>;

async function groupsOf(
  { config }: Services,
  reader: Reader,
  { outbox }: OutboxFilter,
  state: Group['state'],
): Promise<Group[]> {
  const finder = finderFor(reader, outbox, config);
  const causes = await countCauses(reader, outbox.id, state);
  const oldest = await finder.load(causes.map(({ first }) => first));
  const shared = { destination: outbox.name, state };
  const groups = causes.map(({ code, total, first }): Group => {
    const row = oldest.find(({ message }) => message.seq === first);
    return { ...shared, code, count: total, reason: row?.reason ?? null, oldestAt: isoTime(row?.message.time) };
  });
  // Every dead letter has a cause.
  const all = state === 'dead' ? 0 : await finder.count({ states: [state] });
  const count = groups.reduce((rest, group) => rest - group.count, all);
  return count > 0 ? [...groups, { ...shared, code: null, count, reason: null, oldestAt: null }] : groups;
}

export const groupMessages = operation({
  method: 'GET',
  path: '/v1/message-groups',
  summary: 'Count the waiting messages by state, destination and cause: dead letters first, then the largest',
  access: 'admin',
  input: z.strictObject({ state: z.enum(WAITING_STATES).optional(), destination: term.optional() }),
  output: z.object({ groups: z.array(groupSchema) }),
  run: (hub, { state: wanted, destination }) =>
    hub.db.read(async (reader) => {
      const groups: Group[] = [];
      for (const state of wanted ? [wanted] : WAITING_STATES) {
        const reached = await resolveSelection(reader, { destination }, [state]);
        const found = await Promise.all(reached.map((target) => groupsOf(hub, reader, target, state)));
        groups.push(...found.flat().sort((a, b) => b.count - a.count));
      }
      return { groups };
    }),
});
