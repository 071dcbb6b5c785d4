import { one, type Reader, type Transaction } from '../sql/database.ts';
import { CLUSTERED, planned, type Sql, sql } from '../sql/sql.ts';

// `/data/ChangeEvents` keeps no events of its own. It numbers those of every object, by a row for each run.
// Only a restore leaves a gap.
export const SHARED_CHANNEL_TABLES: readonly Sql[] = [
  sql`CREATE TABLE shared_head (last_id BIGINT NOT NULL)`,
  sql`INSERT INTO shared_head (last_id) VALUES (0)`,
  sql`CREATE TABLE shared_runs (
    last_id BIGINT PRIMARY KEY, channel BIGINT NOT NULL, first_replay BIGINT NOT NULL, last_replay BIGINT NOT NULL) ${CLUSTERED}`,
  sql`CREATE INDEX shared_runs_by_replay ON shared_runs (channel, first_replay)`,
];

/** The events of one object from replay ID `first` to `last`. Their IDs on the shared channel are higher by `shift`. */
export interface SharedRun {
  readonly channel: string;
  readonly first: number;
  readonly last: number;
  readonly shift: number;
}

const ROWS_A_TRIM = 10_000;

/** The head stays locked until the commit, so IDs appear in order. Call this last, to keep that short. */
export function addToSharedChannel(tx: Transaction, channel: number, first: number, last: number): void {
  tx.run(planned`UPDATE shared_head SET last_id = last_id + ${last - first + 1}`);
  tx.run(planned`
    INSERT INTO shared_runs (last_id, channel, first_replay, last_replay)
    VALUES ((SELECT last_id FROM shared_head), ${channel}, ${first}, ${last})`);
}

export async function sharedHead(reader: Reader): Promise<number> {
  return (await one<{ id: number }>(reader, sql`SELECT last_id AS id FROM shared_head`)).id;
}

/** The highest ID whose event is gone, through retention or a rebase. */
export async function sharedFloor(reader: Reader): Promise<number> {
  const { id } = await one<{ id: number }>(
    reader,
    sql`
      SELECT coalesce(max((
        SELECT CASE WHEN last_replay > gone THEN last_id - last_replay + gone ELSE last_id END FROM shared_runs
        WHERE channel = c.id AND first_replay <= gone ORDER BY first_replay DESC LIMIT 1)), 0) AS id
      FROM (SELECT id, CASE WHEN floor > trimmed_to THEN floor ELSE trimmed_to END AS gone FROM channels) c`,
  );
  return id;
}

/** The runs that have IDs above `after`, in order. */
export function sharedRunsAfter(reader: Reader, after: number, limit: number): Promise<SharedRun[]> {
  return reader.query(sql`
    SELECT name AS channel, first_replay AS first, last_replay AS last, last_id - last_replay AS shift
    FROM (SELECT * FROM shared_runs WHERE last_id > ${after} ORDER BY last_id LIMIT ${limit}) runs
    JOIN channels ON channels.id = runs.channel ORDER BY last_id`);
}

/** Removes some of the runs below the floor, and says whether to go on. The run that marks the floor stays. */
export async function trimSharedChannel(tx: Transaction): Promise<boolean> {
  const removed = await tx.query(sql`
    DELETE FROM shared_runs WHERE last_id IN (
      SELECT last_id FROM shared_runs WHERE last_id < ${await sharedFloor(tx)} ORDER BY last_id LIMIT ${ROWS_A_TRIM})
    RETURNING 1 AS removed`);
  return removed.length === ROWS_A_TRIM;
}
