import { hash } from 'node:crypto';
import { uuidAt } from '../model/ids.ts';
import { type Insert, one, type Reader, type Transaction } from '../sql/database.ts';
import { allOf, inList, lookUp, type Sql, sql } from '../sql/sql.ts';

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
  readonly id?: string;
  readonly source?: Duplicate['source'];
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
    sighting: 'bigint',
  },
  onConflict: `(open_as) DO UPDATE SET row_count = excluded.row_count, sighting = excluded.sighting,
    revision = findings.revision + CASE WHEN findings.row_count = excluded.row_count THEN 0 ELSE 1 END
    WHERE findings.sighting <= excluded.sighting`,
};

/** A short name for what is duplicated, however long the value. */
export function identityOf({ source, object, key, keyType, value }: Duplicate): string {
  return hash('sha256', JSON.stringify([source, object, key, keyType, value]), 'base64url').slice(0, 22);
}

/**
 * Opens a finding for each duplicate, or updates the count of the one that is open. Each may appear only once.
 * `sighting` is the number of the audit that saw them.
 */
export function reportDuplicates(
  tx: Transaction,
  duplicates: readonly (Duplicate & { rows: number })[],
  now: number,
  sighting = 0,
): void {
  const values = duplicates.flatMap((found) => {
    return [
      uuidAt(now),
      identityOf(found),
      found.source,
      found.object,
      found.key,
      found.keyType,
      // A warehouse's text may have NUL, which PostgreSQL refuses.
      found.value.replaceAll('\0', '␀'),
      found.rows,
      now,
      sighting,
    ];
  });
  tx.insertMany(FINDINGS, values);
}

export function recountFinding(tx: Transaction, identity: string, rows: number): void {
  tx.run(sql`UPDATE findings SET row_count = ${rows}, revision = revision + 1 WHERE open_as = ${identity}`);
}

function resolveWhere(tx: Transaction, condition: Sql, now: number): void {
  tx.run(sql`UPDATE findings SET open_as = NULL, resolved_at = ${now}, revision = revision + 1 WHERE ${condition}`);
}

export function resolveFindings(tx: Transaction, identities: readonly string[], now: number): void {
  if (identities.length > 0) resolveWhere(tx, sql`open_as ${inList(identities)}`, now);
}

export function resolveFindingsOfKey(tx: Transaction, object: string, key: string, now: number): void {
  resolveWhere(tx, sql`${matching({ object, key, state: 'open' })} AND source = 'stream' AND key_type = 'unique'`, now);
}

/** Resolves the findings of earlier audits that the audit numbered `sighting` has not seen. */
export function resolveUnseen(tx: Transaction, filter: FindingFilter, sighting: number, now: number): void {
  resolveWhere(tx, sql`${matching({ ...filter, state: 'open', source: 'audit' })} AND sighting < ${sighting}`, now);
}

export function resolveUnaudited(tx: Transaction, audited: readonly string[], now: number): void {
  const others = audited.length > 0 && sql`NOT (object ${inList(audited)})`;
  resolveWhere(tx, allOf(matching({ state: 'open', source: 'audit' }), others), now);
}

/** The counts of those of the findings that are open, by identity. */
export async function openCounts(reader: Reader, identities: readonly string[]): Promise<Map<string, number>> {
  const rows = await reader.query<{ identity: string; count: number }>(sql`
    SELECT open_as AS identity, row_count AS count FROM ${lookUp('findings', identities, sql`open_as = wanted`)}`);
  return new Map(rows.map(({ identity, count }) => [identity, count]));
}

const matching = ({ id, source, object, key, state }: FindingFilter): Sql =>
  allOf(
    id !== undefined && sql`id = ${id}`,
    source && sql`source = ${source}`,
    object !== undefined && sql`object = ${object}`,
    key !== undefined && sql`key_name = ${key}`,
    state && (state === 'open' ? sql`resolved_at IS NULL` : sql`resolved_at IS NOT NULL`),
  );

export const FINDING_COLUMNS = sql`
  id, source, object, key_name AS key, key_type AS "keyType", value, row_count AS "rows",
  found_at AS "foundAt", resolved_at AS "resolvedAt"`;

/** Oldest first, after the finding whose ID is `after`. */
export function listFindings(reader: Reader, filter: FindingFilter, after: string, limit: number): Promise<Finding[]> {
  return reader.query(sql`
    SELECT ${FINDING_COLUMNS} FROM findings WHERE ${matching(filter)} AND id > ${after} ORDER BY id LIMIT ${limit}`);
}

export async function countFindings(reader: Reader, filter: FindingFilter): Promise<number> {
  return (await one<{ total: number }>(reader, sql`SELECT count(*) AS total FROM findings WHERE ${matching(filter)}`))
    .total;
}

export async function hasOpenFindings(reader: Reader, object: string): Promise<boolean> {
  const rows = await reader.query(sql`SELECT 1 FROM findings WHERE ${matching({ object, state: 'open' })} LIMIT 1`);
  return rows.length > 0;
}

/** Keeps a finding that the warehouse still shows as open. Says whether there may be more to remove. */
export async function trimFindings(tx: Transaction, resolvedBefore: number): Promise<boolean> {
  const removed = await tx.query(sql`
    DELETE FROM findings WHERE id IN (
      SELECT id FROM findings WHERE resolved_at < ${resolvedBefore} AND copied IN (0, revision) LIMIT 5000) RETURNING 1`);
  return removed.length > 0;
}
