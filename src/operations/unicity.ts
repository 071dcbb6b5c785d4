import { z } from 'zod';
import { repair } from '../audit/repair.ts';
import { runAudit } from '../audit/run-audit.ts';
import { targetNamed, targetsOf } from '../audit/targets.ts';
import { syncMirror } from '../mirror/mirror-requests.ts';
import { messageOf } from '../model/problem.ts';
import type { Services } from '../services/services.ts';
import { countFindings } from '../store/findings.ts';
import { requireWarehouse } from '../warehouse/read-table.ts';
import { withSession } from '../warehouse/warehouse.ts';
import { rowValues } from './findings.ts';
import { operation, pageSize, term } from './operation.ts';

const counts = z.object({
  duplicatedValues: z.int(),
  rowsInvolved: z.int().describe('The rows that have a duplicated value'),
  nullKeyRows: z.int().describe('They make no finding'),
});

export const keyCounts = counts.extend({ object: z.string(), key: z.string(), keyType: z.enum(['primary', 'unique']) });

export const audit = operation({
  method: 'POST',
  path: '/v1/unicity/audit',
  summary: "Bring the mirror up to date, and audit the keys of the warehouse's tables, or of one",
  access: 'admin',
  input: z.strictObject({ object: term.optional() }),
  output: counts.extend({
    keys: z.array(keyCounts),
    openFindings: z.int().describe("With the stream's"),
    problems: z.array(z.string()).describe('What could not be audited, or may be out of date'),
  }),
  async run(hub, input) {
    const target = input.object === undefined ? undefined : targetNamed(hub.config, input.object);
    const { keys, problems } = await runAudit(hub, target ? [target] : targetsOf(hub.config).all);
    const total = (count: keyof z.output<typeof counts>): number => keys.reduce((sum, key) => sum + key[count], 0);
    return {
      duplicatedValues: total('duplicatedValues'),
      rowsInvolved: total('rowsInvolved'),
      nullKeyRows: total('nullKeyRows'),
      openFindings: await hub.db.read((reader) => countFindings(reader, { object: target?.name, state: 'open' })),
      keys,
      problems,
    };
  },
});

const repairInput = z.strictObject({
  object: term,
  key: term.optional().describe('Needed if the table has several'),
  orderBy: z.array(term).max(50).default([]).describe('Such as "UPDATED_AT desc". The first row in this order is kept'),
  limit: pageSize(100, 10_000).describe('How many rows to show'),
});

const repairOutput = z.object({
  object: z.string(),
  key: z.string(),
  order: z.string().describe('Which row of a value is kept'),
  duplicatedValues: z.int(),
  surplusRows: z.int().describe('Those to remove'),
  ownRows: z.int().describe("Duplicates that stay because they are the hub's own records, to be corrected upstream"),
  columns: z.array(z.string()),
  rows: z.array(z.object({ action: z.enum(['keep', 'remove']), values: rowValues })).describe('Value by value'),
  sql: z.array(z.string()),
  backup: z.string().nullable().describe('The table that has the removed rows'),
  problems: z.array(z.string()).describe('What went wrong after the rows were removed'),
});

async function runRepair(
  hub: Services,
  { object, ...request }: z.output<typeof repairInput>,
  apply: boolean,
): Promise<z.input<typeof repairOutput>> {
  const [warehouse] = requireWarehouse(hub);
  const target = targetNamed(hub.config, object);
  if (target.mirrored) await syncMirror(hub);
  const result = await withSession(warehouse, (session) => repair(hub, session, target, { ...request, apply }));
  if (!apply) return { ...result, problems: [] };
  if (result.backup) {
    hub.logger.info(`A repair moved ${result.surplusRows} rows of ${target.name} to ${result.backup}.`);
  }
  try {
    // Of two rows under one ID, the one that was kept may not have the record's values.
    if (result.backup && target.mirrored && result.key === 'Id') await syncMirror(hub, [target.name]);
    return { ...result, problems: (await runAudit(hub, [target])).problems };
  } catch (error) {
    return { ...result, problems: [`The findings stay open until the next audit. ${messageOf(error)}`] };
  }
}

const repairing = { method: 'POST', access: 'admin', input: repairInput, output: repairOutput } as const;

export const previewRepair = operation({
  ...repairing,
  reads: true,
  path: '/v1/unicity/repair/preview',
  summary: "Show which of a key's duplicated rows a repair would remove, and its SQL",
  run: (hub, input) => runRepair(hub, input, false),
});

export const applyRepair = operation({
  ...repairing,
  path: '/v1/unicity/repair',
  summary: "Keep one row for each of a key's values, move the others to a backup table, and audit the table again",
  run: (hub, input) => runRepair(hub, input, true),
});
