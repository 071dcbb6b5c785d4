export const SEND_STATES = ['waiting', 'running', 'done', 'failed', 'cancelled'] as const;
export type SendState = (typeof SEND_STATES)[number];

/** Why a record is left out: `failed` means that the formula has no answer for it, or that a value is unreadable. */
export const EXCLUSIONS = ['duplicates', 'deleted', 'incomplete', 'failed'] as const;
export type Exclusion = (typeof EXCLUSIONS)[number];

export interface Excluded {
  readonly record: string;
  readonly as: Exclusion;
  readonly reason: string;
}

export interface SendRequest {
  readonly destination: string;
  readonly where: string;
  /** A warehouse table, or null for the hub's own records. */
  readonly table: string | null;
  readonly dryRun: boolean;
}

export interface SendProgress extends Record<Exclusion, number> {
  examined: number;
  /** In a dry run, how many would be. */
  queued: number;
  /** Queued rows of a table for which the hub had other values. */
  refreshed: number;
  /** The first few of each kind. */
  excluded: Excluded[];
  /** Where to go on after a restart: the last record's ID, or a checksum of a table's examined rows. */
  position: string;
}

/** A batch send. The hub runs it, so it outlives the connection that asked for it. */
export interface Send extends SendRequest, SendProgress {
  readonly id: string;
  readonly state: SendState;
  readonly createdAt: number;
  /** How many records there were at the start. Unknown for a table. */
  readonly total: number | null;
  readonly warning: string | null;
  readonly error: string | null;
}

/** Adobe Campaign's words, which people search their logs for. */
export function exclusionLine(duplicates: number): string {
  return `Exclusion of duplicates (based on the primary key or targeted records): ${duplicates} excluded.`;
}
