import type { Milliseconds } from '../model/duration.ts';
import type { Reader, Transaction } from '../sql/database.ts';
import { LOCK_SETUP, planned, sql } from '../sql/sql.ts';
import { listNodes } from './owners.ts';

/** The digest of the config under which the hub decides. Nodes with another only take publishes and answer calls. */
export async function currentConfig(reader: Reader): Promise<string | undefined> {
  return (
    await reader.query<{ digest: string }>(planned`SELECT digest FROM configs ORDER BY generation DESC LIMIT 1`)
  )[0]?.digest;
}

export async function checkConfigIsCurrent(reader: Reader, digest: string): Promise<void> {
  if ((await currentConfig(reader)) !== digest) throw new Error('Another node has a newer config');
}

export function adoptConfig(tx: Transaction, digest: string): void {
  tx.run(LOCK_SETUP);
  tx.run(sql`
    INSERT INTO configs (digest, generation) VALUES (${digest}, (SELECT coalesce(max(generation), 0) + 1 FROM configs))
    ON CONFLICT (digest) DO UPDATE SET generation = excluded.generation`);
}

/**
 * Adopts a starting node's config, unless that has been replaced and another node runs its successor. So an old node
 * that restarts takes nothing back, and rolling every node back still works.
 */
export async function offerConfig(tx: Transaction, digest: string, node: string, silence: Milliseconds): Promise<void> {
  tx.run(LOCK_SETUP);
  const [known, current, nodes] = await Promise.all([
    tx.query(sql`SELECT 1 FROM configs WHERE digest = ${digest}`),
    currentConfig(tx),
    listNodes(tx, silence),
  ]);
  if (known.length === 0 || !nodes.some(({ id, config }) => id !== node && config === current)) adoptConfig(tx, digest);
}
