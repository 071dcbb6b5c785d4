import { quoted } from '../model/table-name.ts';
import type { KeyQuery } from '../warehouse/key-query.ts';
import { OWN, textsOf } from '../warehouse/row-values.ts';
import type { Column } from '../warehouse/table.ts';

export interface Ordering {
  readonly column: Column;
  readonly descending: boolean;
}

export interface RepairSql {
  /** Puts the clashing rows, each with its fate, in a temporary table. */
  readonly choose: string;
  /** Of the duplicated values, the rows to remove, those to put back, and those that stay although not first. */
  readonly counts: string;
  /** Each row's values, and last its fate. */
  sample(limit: number): string;
  readonly createBackup: string;
  readonly copy: string;
  readonly remove: string;
  readonly restore: string;
  /** How many of the duplicated values still have a row. */
  readonly survivors: string;
}

/** A temporary table with the IDs of the hub's own records, which a repair of their mirror keeps. */
export const OWN_RECORDS = '_POSTRIDER_RECORDS';

const WORK = '_POSTRIDER_CLASHES';
const RANK = '_POSTRIDER_RANK';
const SURPLUS = '_POSTRIDER_SURPLUS';
const TWINS = '_POSTRIDER_TWINS';

/**
 * The statements of a repair. Snowflake has no row IDs, so a row is removed by all its values. That takes its exact
 * twins with it, and the one to keep among them is put back.
 */
export function repairSql(key: KeyQuery, order: readonly Ordering[], mirrored: boolean, backup: string): RepairSql {
  const { table, dialect } = key;
  const columns = table.columns.map(({ sql }) => sql).join(', ');
  const names = key.names.join(', ');
  // The other columns break ties, so that a preview and the repair after it choose the same rows.
  const ties = table.columns.filter((column) => !order.some((given) => given.column === column));
  const isOwn = 'o.C0 IS NOT NULL';
  const sorting = [
    ...(mirrored ? [`${isOwn} DESC`] : []),
    ...order.map(({ column, descending }) => `c.${column.sql}${descending ? ' DESC' : ''} NULLS LAST`),
    ...ties.map(({ sql }) => `c.${sql} NULLS LAST`),
  ];
  const qualified = table.columns.map(({ sql }) => `c.${sql}`).join(', ');
  const id = `c.${quoted(OWN.id)}`;
  const surplus = mirrored
    ? `${RANK} > 1 AND NOT (_POSTRIDER_OWN AND ${RANK} = MIN(${RANK}) OVER (PARTITION BY ${names}, ${quoted(OWN.id)}))`
    : `${RANK} > 1`;
  const same = table.columns.map(({ sql }) => `t.${sql} IS NOT DISTINCT FROM w.${sql}`);
  const countIf = (condition: string): string => `COUNT(CASE WHEN ${condition} THEN 1 END)`;
  const restored = `NOT ${SURPLUS} AND ${TWINS} > 1`;

  return {
    choose: `CREATE OR REPLACE TEMPORARY TABLE ${WORK} AS
SELECT *, ${surplus} AS ${SURPLUS} FROM (
SELECT c.*,${mirrored ? ` ${isOwn} AS _POSTRIDER_OWN,` : ''}
  ROW_NUMBER() OVER (PARTITION BY ${names} ORDER BY ${sorting.join(', ')}) AS ${RANK},
  COUNT(*) OVER (PARTITION BY ${qualified}) AS ${TWINS}
FROM (SELECT ${columns}, ${names} FROM ${key.clashes}) AS c${mirrored ? `\nLEFT JOIN (SELECT DISTINCT C0 FROM ${OWN_RECORDS}) AS o ON o.C0 = ${id}` : ''}
) AS r`,
    counts: `SELECT ${[`${RANK} = 1`, SURPLUS, restored, `${RANK} > 1 AND NOT ${SURPLUS}`].map(countIf).join(', ')} FROM ${WORK}`,
    sample: (limit: number): string => `
      SELECT ${textsOf(dialect, table.columns)}, CASE WHEN ${SURPLUS} THEN 'remove' ELSE 'keep' END
      FROM ${WORK} ORDER BY ${names}, ${RANK} LIMIT ${limit}`,
    createBackup: `CREATE TABLE ${quoted(backup)} AS SELECT ${columns} FROM ${table.sql} WHERE FALSE`,
    copy: `INSERT INTO ${quoted(backup)} SELECT ${columns} FROM ${WORK} WHERE ${SURPLUS}`,
    remove: `DELETE FROM ${table.sql} AS t USING (SELECT DISTINCT ${columns} FROM ${WORK} WHERE ${SURPLUS}) AS w
WHERE ${same.join('\n  AND ')}`,
    restore: `INSERT INTO ${table.sql} (${columns}) SELECT ${columns} FROM ${WORK} WHERE ${restored}`,
    survivors: `SELECT COUNT(*) FROM (SELECT DISTINCT ${names} FROM ${table.sql}
      JOIN (SELECT ${names} FROM ${WORK} WHERE ${RANK} = 1) AS w ON ${key.matchesNames} WHERE ${key.live}) AS s`,
  };
}
