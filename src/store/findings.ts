import { hash } from 'node:crypto';
import { uuidsAt } from '../model/ids.ts';
import { type Insert, one, type Reader, type Transaction } from '../sql/database.ts';
import { allOf, inList, type Sql, sql } from '../sql/sql.ts';

/** One duplicated value of one key. */
export interface Duplicate {
  /** Where it was seen. */
  readonly source: 'stream' | 'audit';
  readonly object: string;
  readonly key: string;
  readonly keyType: 'primary' | 'unique';
  readonly value: string;
}

export interface Finding extends Duplicate {
  readonly id: string;
  /** How many records or events have the value. It keeps its last count when the finding is resolved. */
  readonly rows: number;
  readonly foundAt: number;
  readonly resolvedAt: number | null;
}

export interface FindingFilter {
  readonly object?: string;
  readonly key?: string;
  readonly state?: 'open' | 'resolved';
}

const FINDINGS: Insert = {
  table: 'findings',
  columns: {
    id: 'text',
    open_as: 'text',
    source: 'text',
    object: 'text',
    key_name: 'text',
    key_type: 'text',
    value: 'text',
    row_count: 'bigint',
    found_at: 'bigint',
  },
  onConflict: '(open_as) DO UPDATE SET row_count = excluded.row_count',
};

/** A short name for what is duplicated, however long the value. */
export function identityOf({ source, object, key, keyType, value }: Duplicate): string {
  return hash('sha256', JSON.stringify([source, object, key, keyType, value]), 'base64url').slice(0, 22);
}

/** Opens a finding for each duplicate, or updates the count of the one that is open. Each may appear only once. */
export function reportDuplicates(
  tx: Transaction,
  duplicates: readonly (Duplicate & { rows: number })[],
  now: number,
): void {
  const newId = uuidsAt(now);
  const values = duplicates.flatMap((found) => {
    return [
      newId(),
      identityOf(found),
      found.source,
      found.object,
      found.key,
      found.keyType,
      found.value,
      found.rows,
      now,
    ];
  });
  tx.insertMany(FINDINGS, values);
}

export function recountFinding(tx: Transaction, identity: string, rows: number): void {
  tx.run(sql`UPDATE findings SET row_count = ${rows} WHERE open_as = ${identity}`);
}

function resolveWhere(tx: Transaction, condition: Sql, now: number): void {
  tx.run(sql`UPDATE findings SET open_as = NULL, resolved_at = ${now} WHERE ${condition}`);
}

export function resolveFindings(tx: Transaction, identities: readonly string[], now: number): void {
  if (identities.length > 0) resolveWhere(tx, sql`open_as ${inList(identities)}`, now);
}

export function resolveFindingsOfKey(tx: Transaction, object: string, key: string, now: number): void {
  resolveWhere(tx, sql`${matching({ object, key, state: 'open' })} AND source = 'stream' AND key_type = 'unique'`, now);
}

const matching = ({ object, key, state }: FindingFilter): Sql =>
  allOf(
    object !== undefined && sql`object = ${object}`,
    key !== undefined && sql`key_name = ${key}`,
    state && (state === 'open' ? sql`resolved_at IS NULL` : sql`resolved_at IS NOT NULL`),
  );

/** Oldest first, after the finding whose ID is `after`. */
export function listFindings(reader: Reader, filter: FindingFilter, after: string, limit: number): Promise<Finding[]> {
  return reader.query(sql`
    SELECT id, source, object, key_name AS key, key_type AS "keyType", value, row_count AS "rows",
           found_at AS "foundAt", resolved_at AS "resolvedAt"
    FROM findings WHERE ${matching(filter)} AND id > ${after} ORDER BY id LIMIT ${limit}`);
}

export async function countFindings(reader: Reader, filter: FindingFilter): Promise<number> {
  return (await one<{ total: number }>(reader, sql`SELECT count(*) AS total FROM findings WHERE ${matching(filter)}`))
    .total;
}

export async function hasOpenFindings(reader: Reader, object: string): Promise<boolean> {
  const rows = await reader.query(sql`SELECT 1 FROM findings WHERE ${matching({ object, state: 'open' })} LIMIT 1`);
  return rows.length > 0;
}

/** Says whether there may be more to remove. */
export async function trimFindings(tx: Transaction, resolvedBefore: number): Promise<boolean> {
  const removed = await tx.query(sql`
    DELETE FROM findings WHERE id IN (SELECT id FROM findings WHERE resolved_at < ${resolvedBefore} LIMIT 5000) RETURNING 1`);
  return removed.length > 0;
}
