import type { Transaction } from '../sql/database.ts';
import type { Sql } from '../sql/sql.ts';

export const SHARED_CHANNEL_TABLES: readonly Sql[] = [];

export async function addToSharedChannel(
  _tx: Transaction,
  _channel: number,
  _first: number,
  _last: number,
  _now: number,
): Promise<void> {}
