import { SECOND } from '../../model/duration.ts';
import { isPlainObject } from '../../model/values.ts';

/** The members of `source` that tell one change to a row from every other. */
const POSITION_MEMBERS = new Map<unknown, readonly string[]>([
  ['postgresql', ['lsn']],
  ['mysql', ['server_id', 'file', 'pos', 'row']],
  ['mariadb', ['server_id', 'file', 'pos', 'row']],
  ['sqlserver', ['commit_lsn', 'change_lsn', 'event_serial_no']],
]);

const isExact = (value: unknown): value is string | number => typeof value === 'string' || Number.isSafeInteger(value);
const isCount = (value: unknown): value is number => Number.isSafeInteger(value) && (value as number) >= 0;

/** Where the database's log has a change. It stays the same when Debezium repeats the change after a crash. */
export function positionOf(source: unknown, op: string): string | undefined {
  if (!isPlainObject(source) || source.snapshot === 'incremental') return undefined;
  const members = POSITION_MEMBERS.get(source.connector ?? 'postgresql');
  // Two snapshots of an idle database have one position.
  const values = members && [...members, ...(op === 'r' ? ['ts_ms'] : [])].map((member) => source[member]);
  return values?.every(isExact) ? values.join() : undefined;
}

/**
 * Orders the changes to one row in PostgreSQL, for repeats that come after the hub has forgotten their event IDs. The
 * second of the commit comes first, since positions start again when a database is moved to a new server.
 * A snapshot has no version: a transaction that was open while it was taken has a lower position, and must still apply.
 */
export function versionOf(source: unknown, op: string): string | undefined {
  if (op === 'r' || !isPlainObject(source) || !isCount(source.lsn) || !isCount(source.ts_ms)) return undefined;
  // An insert is logged before it waits for its key to be free, so it can lie before a commit that it follows.
  const lastCommit = typeof source.sequence === 'string' ? /^\["(\d{1,15})"/.exec(source.sequence)?.[1] : undefined;
  const position = Math.max(source.lsn, Number(lastCommit ?? 0));
  return `${Math.floor(source.ts_ms / SECOND)}.${String(position).padStart(16, '0')}`.replace(/\.?0*$/, '');
}
