import { one, type Reader, type Transaction } from '../sql/database.ts';
import { LOCK_SETUP, sql } from '../sql/sql.ts';
import { dropDeferredRows } from './deferred-rows.ts';
import { ownersOf } from './key-holders.ts';

/** A key that the store has an index for. */
export interface KeyRow {
  readonly id: number;
  readonly name: string;
  /** All that decides which records clash. A key whose definition changes is built again. */
  readonly definition: string;
  /** While the index is being built, the ID of the last record in it. */
  readonly builtTo: string | null;
}

const COLUMNS = sql`id, name, definition, built_to AS "builtTo"`;

/** A dropped key keeps its row, with no name, so that its ID is never used again. */
export function listKeys(reader: Reader, channel: number): Promise<KeyRow[]> {
  return reader.query(sql`SELECT ${COLUMNS} FROM unique_keys WHERE channel = ${channel} AND name <> ''`);
}

export function addKey(tx: Transaction, channel: number, name: string, definition: string): Promise<KeyRow> {
  tx.run(LOCK_SETUP);
  return one(
    tx,
    sql`INSERT INTO unique_keys (id, channel, name, definition, built_to)
        VALUES ((SELECT coalesce(max(id), 0) + 1 FROM unique_keys), ${channel}, ${name}, ${definition}, '')
        RETURNING ${COLUMNS}`,
  );
}

export function markBuilt(tx: Transaction, key: number, builtTo: string | null): void {
  tx.run(sql`UPDATE unique_keys SET built_to = ${builtTo} WHERE id = ${key}`);
}

/** Removes part of a key's index, and the key with the last of it. Says whether there is more to remove. */
export async function dropKeyStep(tx: Transaction, key: number): Promise<boolean> {
  // A half-dropped index must not pass for whole if the key comes back.
  tx.run(sql`UPDATE unique_keys SET definition = '' WHERE id = ${key}`);
  dropDeferredRows(tx, ownersOf(key));
  const removed = await Promise.all([
    tx.query(sql`DELETE FROM key_owners WHERE key_id = ${key} AND hash IN (
                   SELECT hash FROM key_owners WHERE key_id = ${key} LIMIT 10000) RETURNING 1`),
    tx.query(sql`DELETE FROM key_waiters WHERE key_id = ${key} AND record IN (
                   SELECT record FROM key_waiters WHERE key_id = ${key} LIMIT 10000) RETURNING 1`),
  ]);
  if (removed.some((rows) => rows.length > 0)) return true;
  tx.run(sql`UPDATE unique_keys SET name = '' WHERE id = ${key}`);
  return false;
}
