import { z } from 'zod';
import { clashingRows } from '../audit/clashing-rows.ts';
import { targetsOf } from '../audit/targets.ts';
import { Problem } from '../model/problem.ts';
import * as store from '../store/findings.ts';
import { isoTime, operation, pageOf, pageSize, term, timestamp } from './operation.ts';

const finding = z.object({
  id: z.string(),
  source: z.enum(['stream', 'audit']),
  object: z.string(),
  key: z.string(),
  keyType: z.enum(['primary', 'unique']),
  value: z.string().describe('For a key of several fields, a JSON array'),
  rows: z.int(),
  foundAt: timestamp,
  resolvedAt: timestamp.nullable(),
});

/** A row's values as text, by column. */
export const rowValues = z.record(z.string(), z.string().nullable());

function viewFinding(row: store.Finding): z.output<typeof finding> {
  return { ...row, foundAt: isoTime(row.foundAt), resolvedAt: isoTime(row.resolvedAt) };
}

export const listFindings = operation({
  method: 'GET',
  path: '/v1/unicity/findings',
  summary: 'List duplicated key values, oldest first',
  access: 'admin',
  input: z.strictObject({
    object: term.optional(),
    key: term.optional(),
    source: finding.shape.source.optional(),
    state: z.enum(['open', 'resolved']).optional(),
    after: term.optional(),
    limit: pageSize(100, 1000),
  }),
  output: z.object({ total: z.int(), findings: z.array(finding), next: z.string().nullable() }),
  run: ({ db, config }, { object, after = '', limit, ...rest }) =>
    db.read(async (reader) => {
      const known = object && (targetsOf(config).get(object) ?? config.channels.get(object))?.name;
      const filter = { object: known ?? object, ...rest };
      const [total, found] = await Promise.all([
        store.countFindings(reader, filter),
        store.listFindings(reader, filter, after, limit + 1),
      ]);
      const { items, next } = pageOf(found, limit, ({ id }) => id);
      return { total, findings: items.map(viewFinding), next };
    }),
});

export const showFinding = operation({
  method: 'GET',
  path: '/v1/unicity/findings/{id}',
  summary: 'Show a finding with the records, set-aside events or warehouse rows that have its value now',
  access: 'admin',
  input: z.strictObject({ id: term, limit: pageSize(20, 100) }),
  output: z.object({
    finding,
    columns: z.array(z.string()),
    rows: z.array(
      z.object({ kind: z.enum(['record', 'set-aside', 'row']), replayId: z.int().nullable(), values: rowValues }),
    ),
  }),
  async run(hub, { id, limit }) {
    const [found] = await hub.db.read((reader) => store.listFindings(reader, { id }, '', 1));
    if (!found) throw new Problem('not-found', `There is no finding with the ID ${id}.`);
    return { finding: viewFinding(found), ...(await clashingRows(hub, found, limit)) };
  },
});
