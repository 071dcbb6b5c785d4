import { randomBytes } from 'node:crypto';
import { Problem } from '../model/problem.ts';
import { quoted } from '../model/table-name.ts';
import type { Services } from '../services/services.ts';
import { readChannel } from '../store/channels.ts';
import { loadRecords } from '../store/records.ts';
import type { KeyQuery } from '../warehouse/key-query.ts';
import { OWN, valuesOf } from '../warehouse/row-values.ts';
import { Stage } from '../warehouse/stage.ts';
import { findColumn, requireColumn, type Table } from '../warehouse/table.ts';
import { query, queryNumber, type Session } from '../warehouse/warehouse.ts';
import { type Ordering, OWN_RECORDS, type RepairSql, repairSql } from './repair-sql.ts';
import { keyNamed, type Target } from './targets.ts';

interface RepairRequest {
  readonly key?: string;
  /** Columns, each with `asc` or `desc` after it if need be. The first row in this order is kept. */
  readonly orderBy: readonly string[];
  readonly limit: number;
  readonly apply: boolean;
}

interface Repair {
  object: string;
  key: string;
  order: string;
  duplicatedValues: number;
  surplusRows: number;
  ownRows: number;
  columns: string[];
  rows: { action: 'keep' | 'remove'; values: Record<string, string | null> }[];
  sql: string[];
  backup: string | null;
}

function orderingOf(table: Table, term: string): Ordering {
  const [, name = term, direction = ''] = (!findColumn(table, term) && /^(.*\S) +(asc|desc)$/is.exec(term)) || [];
  return { column: requireColumn(table, name), descending: direction.toLowerCase() === 'desc' };
}

function describeOrder(order: readonly Ordering[], mirrored: boolean): string {
  const given = order.map(({ column, descending }) => `${descending ? 'highest' : 'lowest'} ${column.name}`);
  const rest = `lowest values from the first column to the last`;
  return `${[...(mirrored ? ["the hub's own record"] : []), ...given, rest].join(', then ')}; nulls come last`;
}

/** A row of a record that the hub has would come back with the record's next change, and is not the one at fault. */
async function stageOwnRecords({ db }: Services, session: Session, object: string, key: KeyQuery): Promise<void> {
  const { id } = await db.read((reader) => readChannel(reader, object));
  const own: string[][][] = [];
  for await (const page of session.pages(`SELECT DISTINCT ${quoted(OWN.id)} FROM ${key.clashes}`)) {
    const records = await db.read((reader) =>
      loadRecords(
        reader,
        id,
        page.flat().filter((id) => id !== null),
      ),
    );
    own.push([...records].filter(([, record]) => !record.deleted).map(([id]) => [id]));
  }
  const stage = new Stage(session, OWN_RECORDS, 1);
  for (const page of own) await stage.add(page);
  await stage.flush();
}

/** The backup is made first, since in Snowflake making a table commits the transaction. */
async function apply(session: Session, sql: RepairSql, backup: string, counts: readonly number[]): Promise<void> {
  const [values = 0, surplus = 0, twins = 0] = counts;
  await query(session, sql.createBackup);
  await query(session, 'BEGIN');
  try {
    await query(session, sql.copy);
    const removed = await queryNumber(session, sql.remove);
    if (twins > 0) await query(session, sql.restore);
    if (removed !== surplus + twins || (await queryNumber(session, sql.survivors)) !== values) {
      throw new Problem('wrong-state', 'The rows changed during the repair, so nothing was removed. Try again.');
    }
  } catch (error) {
    await query(session, 'ROLLBACK')
      .then(() => query(session, `DROP TABLE ${quoted(backup)}`))
      .catch(() => {});
    throw error;
  }
  await query(session, 'COMMIT');
}

/** Works out which rows of a key's duplicates are surplus. With `apply`, moves them to a new backup table. */
export async function repair(hub: Services, session: Session, target: Target, request: RepairRequest): Promise<Repair> {
  const key = await keyNamed(session, target, request.key);
  const { table } = key;
  const terms = request.orderBy.length === 0 && target.mirrored ? [`${OWN.version} desc`] : request.orderBy;
  const order = terms.map((term) => orderingOf(table, term));
  const time = new Date(hub.clock.now()).toISOString().replace(/\D/g, '').slice(0, 14);
  const backup = `${table.name.slice(0, 200)}_REMOVED_${time}_${randomBytes(2).toString('hex')}`.toUpperCase();
  const sql = repairSql(key, order, target.mirrored, backup);

  if (target.mirrored) await stageOwnRecords(hub, session, target.name, key);
  await query(session, sql.choose);
  const counts = ((await query(session, sql.counts))[0] ?? []).map(Number);
  const [duplicatedValues = 0, surplusRows = 0, twins = 0, ownRows = 0] = counts;
  const sample = await query(session, sql.sample(request.limit));
  const applied = request.apply && surplusRows > 0;
  if (applied) await session.writing(() => apply(session, sql, backup, counts));
  const note = target.mirrored ? `-- The hub first puts the IDs of its own records in ${OWN_RECORDS}.\n` : '';
  const statements = [
    note + sql.choose,
    sql.createBackup,
    'BEGIN',
    sql.copy,
    sql.remove,
    ...(twins > 0 ? [sql.restore] : []),
  ];
  return {
    object: target.name,
    key: key.key.name,
    order: describeOrder(order, target.mirrored),
    duplicatedValues,
    surplusRows,
    ownRows,
    columns: table.columns.map(({ name }) => name),
    rows: sample.map((row) => ({ action: row.at(-1) as 'keep' | 'remove', values: valuesOf(table.columns, row) })),
    sql: surplusRows > 0 ? [...statements, 'COMMIT'] : [],
    backup: applied ? backup : null,
  };
}
