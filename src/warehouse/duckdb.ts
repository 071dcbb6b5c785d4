import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { DuckDBInstance } from '@duckdb/node-api';
import type { DuckDbSettings } from '../config/sections/warehouse.ts';
import { SECOND } from '../model/duration.ts';
import { messageOf } from '../model/problem.ts';
import { Mutex } from '../runtime/mutex.ts';
import { type Connection, query, type Row, type WarehouseDialect } from './warehouse.ts';

const NO_DOWNLOADS = { autoinstall_known_extensions: 'false', autoload_known_extensions: 'false' };
const LOCK_WAIT = 5 * SECOND;

/** DuckDB has no table locks, so two merges at once could both insert a row. */
const writers = new Mutex();

const dialect: WarehouseDialect = {
  types: {
    text: 'VARCHAR',
    id: 'VARCHAR',
    number: 'DECIMAL(38,18)',
    integer: 'BIGINT',
    boolean: 'BOOLEAN',
    date: 'DATE',
    datetime: 'TIMESTAMP',
  },
  // The stage is in the hub's own memory.
  fullStage: { count: 50_000, bytes: 16_000_000 },
  columnsView: () => 'information_schema.columns',
  rowsOfJson: (width) => {
    const cells = Array.from({ length: width }, (_, index) => `r[${index + 1}]`);
    return `SELECT ${cells.join(', ')} FROM (SELECT unnest(from_json(?, '[["VARCHAR"]]')) AS r)`;
  },
  jsonMember: (json, member) => `json_extract_string(${json}, '$.${member}')`,
  text: (value, kind) => (kind === 'text' ? value : `CAST(${value} AS VARCHAR)`),
  lower: (text) => `lower(${text})`,
  async declaredKeys(session, { database, schema, name }) {
    const rows = await query(
      session,
      `SELECT constraint_type, CAST(to_json(constraint_column_names) AS VARCHAR) FROM duckdb_constraints()
       WHERE database_name = ? AND schema_name = ? AND table_name = ? AND constraint_type IN ('PRIMARY KEY', 'UNIQUE')`,
      [database, schema, name],
    );
    return rows.map(([type, columns]) => ({ primary: type === 'PRIMARY KEY', columns: JSON.parse(String(columns)) }));
  },
};

/** The cache gives all of this process's sessions one database, and lets go of the file when the last has closed. */
async function openFile(path: string, signal: AbortSignal): Promise<DuckDBInstance> {
  await mkdir(dirname(path), { recursive: true });
  for (const start = performance.now(); ; await sleep(100, undefined, { signal })) {
    try {
      return await DuckDBInstance.fromCache(path, NO_DOWNLOADS);
    } catch (error) {
      if (!/Could not set lock|used by another process/.test(messageOf(error))) throw error;
      if (performance.now() - start < LOCK_WAIT) continue;
      throw new Error(`Another process has ${path} open, and a DuckDB file takes one at a time. Close it there.`);
    }
  }
}

export async function connectDuckDb({ path }: DuckDbSettings, signal: AbortSignal): Promise<Connection> {
  const instance = await openFile(path, signal);
  const connection = await instance.connect();
  signal.addEventListener('abort', () => connection.interrupt());
  await connection.run("SET TimeZone = 'UTC'");
  let wrote = false;
  return {
    dialect,
    async *pages(statement, params): AsyncGenerator<Row[]> {
      const result = await connection.stream(statement, params.length > 0 ? [...params] : undefined);
      try {
        for await (const rows of result.yieldRows()) {
          yield rows.map((row) => row.map((value) => (value === null ? null : String(value))));
        }
      } finally {
        result.closeSync();
      }
    },
    writing(work) {
      wrote = true;
      return writers.run(work);
    },
    async close() {
      // Closing would do this on the event loop. It is refused while another session writes, which then does it.
      if (wrote) await connection.run('CHECKPOINT').catch(() => {});
      connection.closeSync();
      instance.closeSync();
    },
  };
}
