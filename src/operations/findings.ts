import { z } from 'zod';
import * as store from '../store/findings.ts';
import { isoTime, operation, pageSize, term, timestamp } from './operation.ts';

const finding = z.object({
  id: z.string(),
  source: z.string(),
  object: z.string(),
  key: z.string(),
  keyType: z.enum(['primary', 'unique']),
  value: z.string().describe('For a key of several fields, a JSON array'),
  rows: z.int(),
  foundAt: timestamp,
  resolvedAt: timestamp.nullable(),
});

export const listFindings = operation({
  method: 'GET',
  path: '/v1/unicity/findings',
  summary: 'List duplicated key values, oldest first',
  access: 'admin',
  input: z.strictObject({
    object: term.optional(),
    key: term.optional(),
    state: z.enum(['open', 'resolved']).optional(),
    after: term.optional(),
    limit: pageSize(100, 1000),
  }),
  output: z.object({ total: z.int(), findings: z.array(finding), next: z.string().nullable() }),
  run: ({ db, config }, { object, key, state, after = '', limit }) =>
    db.read(async (reader) => {
      const filter = { object: (object && config.channels.get(object)?.name) ?? object, key, state };
      const [total, found] = await Promise.all([
        store.countFindings(reader, filter),
        store.listFindings(reader, filter, after, limit + 1),
      ]);
      const findings = found
        .slice(0, limit)
        .map((row) => ({ ...row, foundAt: isoTime(row.foundAt), resolvedAt: isoTime(row.resolvedAt) }));
      return { total, findings, next: found.length > limit ? (findings.at(-1)?.id ?? null) : null };
    }),
});
