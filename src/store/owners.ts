import { type Milliseconds, SECOND } from '../model/duration.ts';
import type { Reader, Transaction } from '../sql/database.ts';
import { FOR_SHARE, FOR_UPDATE, NOW, planned, type Sql, sql } from '../sql/sql.ts';

/** A node that has not been heard from for this long has lost its jobs. */
export const NODE_SILENCE = 15 * SECOND;

/** The right to work on a channel or a destination. Each claim has a higher epoch than the last. */
export interface Fence {
  readonly resource: string;
  readonly epoch: number;
}

export class LostOwnership extends Error {}

export interface Node {
  readonly id: string;
  /** The digest of its config. */
  readonly config: string;
}

const liveNodes = (silence: Milliseconds): Sql => sql`nodes WHERE seen_at > ${NOW} - ${silence}`;

/** Notes that the node is alive, and gives all that have been heard from within `silence`. */
export function heartbeat(tx: Transaction, node: string, config: string, silence: Milliseconds): Promise<Node[]> {
  tx.run(sql`INSERT INTO nodes (id, seen_at, config) VALUES (${node}, ${NOW}, ${config})
             ON CONFLICT (id) DO UPDATE SET seen_at = excluded.seen_at, config = excluded.config`);
  return listNodes(tx, silence);
}

export function listNodes(reader: Reader, silence: Milliseconds): Promise<Node[]> {
  return reader.query(sql`SELECT id, config FROM ${liveNodes(silence)} ORDER BY id`);
}

export function leave(tx: Transaction, node: string): void {
  tx.run(sql`DELETE FROM nodes WHERE id = ${node}`);
  tx.run(sql`UPDATE owners SET node = '', epoch = epoch + 1 WHERE node = ${node}`);
}

/** Takes a resource, unless another live node has it. */
export async function claim(
  tx: Transaction,
  resource: string,
  node: string,
  silence: Milliseconds,
): Promise<Fence | undefined> {
  // The lock comes first, so that the owner's silence is judged after any wait for it, and not before.
  tx.run(sql`SELECT 1 FROM owners WHERE resource = ${resource} ${FOR_UPDATE}`);
  const [fence] = await tx.query<Fence>(sql`
    INSERT INTO owners (resource, node, epoch) VALUES (${resource}, ${node}, 1)
    ON CONFLICT (resource) DO UPDATE SET node = excluded.node, epoch = owners.epoch + 1
    WHERE owners.node = excluded.node OR owners.node NOT IN (SELECT id FROM ${liveNodes(silence)})
    RETURNING resource, epoch`);
  return fence;
}

export function fencesOf(reader: Reader, node: string): Promise<Fence[]> {
  return reader.query(sql`SELECT resource, epoch FROM owners WHERE node = ${node}`);
}

export function release(tx: Transaction, resource: string, node: string): void {
  tx.run(sql`UPDATE owners SET node = '', epoch = epoch + 1 WHERE resource = ${resource} AND node = ${node}`);
}

/** Throws unless the fence still holds, and keeps it from moving until the transaction ends. */
export async function checkFence(tx: Transaction, fence: Fence): Promise<void> {
  await checkLease(tx, fence);
}

/** Like `checkFence`, and gives how long, counted from the call, no other node can take the resource. */
export async function checkLease(tx: Transaction, { resource, epoch }: Fence): Promise<Milliseconds> {
  const [owner] = await tx.query<{ epoch: number; silence: Milliseconds | null }>(planned`
    SELECT epoch, (SELECT ${NOW} - seen_at FROM nodes WHERE id = owners.node) AS silence
    FROM owners WHERE resource = ${resource} ${FOR_SHARE}`);
  if (owner?.epoch !== epoch) throw new LostOwnership(`${resource} has another owner now`);
  return NODE_SILENCE - (owner.silence ?? NODE_SILENCE);
}
