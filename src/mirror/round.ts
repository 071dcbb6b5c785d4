import type { WarehouseSettings } from '../config/sections/warehouse.ts';
import type { Loop } from '../runtime/loop.ts';
import type { Services } from '../services/services.ts';
import type { Transaction } from '../sql/database.ts';
import type { Session } from '../warehouse/warehouse.ts';

/** One round of the mirror over its tables. */
export interface Round {
  readonly hub: Services;
  readonly loop: Loop;
  /** Names the warehouse. What is known about one says nothing about another. */
  readonly place: string;
  /** Someone has asked for the round, so even a table with no changes is checked. */
  readonly thorough: boolean;
  /** Connects at the first call, so that a round with nothing to do costs nothing. */
  session(): Promise<Session>;
  /** A transaction that checks the job's fence. */
  write(work: (tx: Transaction) => unknown): Promise<void>;
}

export function placeOf(settings: WarehouseSettings): string {
  return settings.type === 'duckdb' ? settings.path : `${settings.account}/${settings.database}/${settings.schema}`;
}
