import type { Insert, Reader, Transaction } from '../sql/database.ts';
import { inList, listed, lookUp, sql } from '../sql/sql.ts';
import type { DeferredIndex } from './deferred-index.ts';
import { deferredRows, type IndexPart } from './deferred-rows.ts';

/** The earliest record with a value. Values may share a hash, so the record itself says which value this is. */
export interface KeyOwner {
  readonly hash: number;
  readonly record: string;
  /** How many later records have the value. */
  readonly waiting: number;
}

export interface KeyWaiter {
  readonly record: string;
  /** The identity of the value's finding. */
  readonly finding: string;
  /** The replay ID at which it took the value. */
  readonly since: number;
}

const KEY_OWNERS: Insert = {
  table: 'key_owners',
  columns: { key_id: 'bigint', hash: 'bigint', record: 'text', waiting: 'bigint' },
};

const KEY_WAITERS: Insert = {
  table: 'key_waiters',
  columns: { key_id: 'bigint', record: 'text', finding: 'text', since: 'bigint' },
};

export function ownersOf(key: number): IndexPart {
  return { into: KEY_OWNERS, owner: key };
}

async function indexedOwners(reader: Reader, key: number, hashes: readonly number[]): Promise<KeyOwner[]> {
  if (hashes.length === 0) return [];
  return reader.query(
    sql`SELECT hash, record, waiting FROM ${lookUp('key_owners', hashes, sql`key_id = ${key} AND hash = wanted`)}`,
  );
}

export async function loadOwners(reader: Reader, key: number, hashes: readonly number[]): Promise<KeyOwner[]> {
  const [indexed, deferred] = await Promise.all([
    indexedOwners(reader, key, hashes),
    deferredRows(reader, ownersOf(key), hashes),
  ]);
  return [...indexed, ...deferred.map(([hash, record, waiting]) => ({ hash, record, waiting }) as KeyOwner)];
}

/** Like `loadOwners`, for the key's one writer, which may then replace them. */
export function takeOwners(tx: Transaction, index: DeferredIndex, hashes: readonly number[]): Promise<KeyOwner[]> {
  return index.find(tx, hashes, (likely) => indexedOwners(tx, index.part.owner, likely));
}

/** Removes the owners at `hashes`, and adds `owners`. */
export function replaceOwners(
  tx: Transaction,
  index: DeferredIndex,
  hashes: readonly number[],
  owners: readonly KeyOwner[],
): void {
  const key = index.part.owner;
  if (hashes.length > 0) tx.run(sql`DELETE FROM key_owners WHERE key_id = ${key} AND hash ${inList(hashes)}`);
  index.add(
    tx,
    owners.map(({ hash, record, waiting }) => [hash, record, waiting]),
  );
}

export function removeWaiters(tx: Transaction, key: number, records: readonly string[]): void {
  if (records.length > 0) tx.run(sql`DELETE FROM key_waiters WHERE key_id = ${key} AND record ${inList(records)}`);
}

export function addWaiters(tx: Transaction, key: number, waiters: readonly KeyWaiter[]): void {
  tx.insertMany(
    KEY_WAITERS,
    waiters.flatMap(({ record, finding, since }) => [key, record, finding, since]),
  );
}

/** The record that has waited longest for each value, by the identity of the value's finding. */
export async function firstWaiters(reader: Reader, findings: readonly string[]): Promise<Map<string, string>> {
  if (findings.length === 0) return new Map();
  const rows = await reader.query<{ finding: string; record: string }>(sql`
    SELECT wanted AS finding, (SELECT record FROM key_waiters WHERE finding = wanted ORDER BY since, record LIMIT 1) AS record
    FROM ${listed(findings)}`);
  return new Map(rows.map(({ finding, record }) => [finding, record]));
}

/** The records that wait for a value, longest first. */
export async function waitersFor(reader: Reader, finding: string, limit: number): Promise<string[]> {
  const rows = await reader.query<{ record: string }>(
    sql`SELECT record FROM key_waiters WHERE finding = ${finding} ORDER BY since, record LIMIT ${limit}`,
  );
  return rows.map((row) => row.record);
}
