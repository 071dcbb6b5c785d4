import { randomUUID } from 'node:crypto';
import pg from 'pg';
import { SECOND } from '../model/duration.ts';
import { messageOf, Problem } from '../model/problem.ts';
import type { Signals } from '../runtime/signals.ts';
import { type Database, type Insert, insertText, type Reader, type Transaction } from './database.ts';
import { bigintArray, textArray } from './postgres-array.ts';
import { PostgresRelay } from './postgres-relay.ts';
import { runSession, type Step } from './session.ts';
import { type Dialect, type List, type Param, raw, type Sql, sql } from './sql.ts';

const array = (values: List): Sql => sql`${values}::${raw(typeof values[0] === 'number' ? 'bigint' : 'text')}[]`;

const dialect: Dialect = {
  placeholder: (position) => `$${position}`,
  list: (values) => (typeof values[0] === 'number' ? bigintArray(values) : textArray(values)),
  // The subquery hides the list's length. Shown a long list and a table that has just grown, the planner scans the table.
  inList: (values) => (values.length === 0 ? sql`= ANY('{}')` : sql`= ANY(ARRAY(SELECT unnest(${array(values)})))`),
  listed: (values) => sql`unnest(${array(values)}) list(wanted)`,
  // OFFSET 0 keeps this an index probe for each value. As a plain join it got slower with every run on a growing table.
  lookUp: (table, values, condition) =>
    sql`${dialect.listed(values)} CROSS JOIN LATERAL (SELECT * FROM ${table} WHERE ${condition} OFFSET 0) ${table}`,
  elementsOf: (text) => sql`jsonb_array_elements(${text}::jsonb)`,
  forUpdate: sql`FOR UPDATE`,
  skipLocked: sql`FOR UPDATE SKIP LOCKED`,
  forShare: sql`FOR SHARE`,
  lockSetup: sql`SELECT pg_advisory_xact_lock(hashtext('postrider.' || current_schema()))`,
  now: sql`(extract(epoch FROM clock_timestamp()) * 1000)::bigint`,
  name: sql`TEXT COLLATE "C"`,
  clustered: sql``,
};

const SETTINGS = [
  // A node that freezes inside a transaction must not keep its locks.
  `SET idle_in_transaction_session_timeout = '15s'`,
  `SET statement_timeout = '60s'`,
  'SET jit = off',
  // Statistics lag behind tables that grow this fast, and every query has an index meant for it.
  'SET enable_seqscan = off',
  // A bitmap scan reads all that matches, where a scan in the index's order stops at the LIMIT.
  'SET enable_bitmapscan = off',
  // The default, pglz, takes longer over a page of messages than all the rest of its transaction.
  `SELECT set_config(name, 'lz4', false) FROM pg_settings WHERE name = 'default_toast_compression' AND 'lz4' = ANY(enumvals)`,
  // Every other level waits for the local disk, and may wait for standbys as the operator chose.
  `SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`,
];

const types = new pg.TypeOverrides();
for (const type of [pg.types.builtins.INT8, pg.types.builtins.NUMERIC]) types.setTypeParser(type, Number);

const statementNames = new Map<string, string>();

/** A connection parses and plans a named statement only once. */
function named(text: string, values: unknown[]): pg.QueryConfig {
  const name = statementNames.get(text) ?? `s${statementNames.size}`;
  statementNames.set(text, name);
  return { name, text, values };
}

function insertQuery(into: Insert, values: readonly Param[]): pg.QueryConfig {
  const types = Object.values(into.columns);
  const columns = types.map((type, column) => {
    const cells: Param[] = [];
    for (let index = column; index < values.length; index += types.length) cells.push(values[index] as Param);
    return type === 'text' ? textArray(cells) : bigintArray(cells);
  });
  const arrays = types.map((type, index) => `$${index + 1}::${type}[]`);
  return named(insertText(into, `SELECT * FROM unnest(${arrays.join(', ')})`), columns);
}

function queryOf(step: Step): pg.QueryConfig {
  if ('into' in step) return insertQuery(step.into, step.values);
  const { text, params } = step.statement.render(dialect);
  return step.statement.keepsPlan ? named(text, params) : { text, values: params };
}

/** SQLSTATE classes: a broken connection, a lack of disk or memory, a shutdown or timeout, and failed I/O. */
const OUTAGES = /^(08|53|57|58|25P03|25006)/;

/** Tells a server that is away from a statement that is wrong. */
function explain(cause: unknown): never {
  if (cause instanceof pg.DatabaseError && !OUTAGES.test(cause.code ?? '')) throw cause;
  throw new Problem('unavailable', `The database is not available: ${messageOf(cause)}`, { cause });
}

class PostgresDatabase implements Database {
  private readonly pool: pg.Pool;
  private readonly relay: PostgresRelay;
  private readonly prepared = new WeakSet<pg.PoolClient>();
  private readonly clients = new Set<pg.Client>();
  /** The relay knows a node's sessions by their name. */
  private readonly settings = [`SET application_name = 'postrider ${randomUUID()}'`, ...SETTINGS].join(';');
  readonly signals: Signals;

  constructor(url: string) {
    const connection: pg.ClientConfig = {
      connectionString: url,
      application_name: 'postrider',
      connectionTimeoutMillis: 10 * SECOND,
      query_timeout: 70 * SECOND,
      keepAlive: true,
    };
    this.pool = new pg.Pool({ ...connection, pipeline: true, types, max: 16 });
    // A broken connection fails its queries, or leaves the pool if it is idle. The event adds nothing.
    this.pool.on('error', () => {});
    this.pool.on('connect', (client) => {
      this.clients.add(client);
      client.on('error', () => {}).on('end', () => this.clients.delete(client));
    });
    // What silences one connection has usually silenced them all, and each would take over a minute to find that out.
    this.relay = new PostgresRelay(connection, () => {
      for (const client of this.clients) client.connection.stream.destroy(new Error('it has stopped answering'));
    });
    this.signals = this.relay.signals;
  }

  transaction<T>(work: (tx: Transaction) => Promise<T>): Promise<T> {
    return this.run('BEGIN ISOLATION LEVEL READ COMMITTED', work);
  }

  read<T>(work: (reader: Reader) => Promise<T>): Promise<T> {
    return this.run('BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY', work);
  }

  async close(): Promise<void> {
    await Promise.all([this.relay.close(), this.pool.end()]);
  }

  private async run<T>(begin: string, work: (tx: Transaction) => Promise<T>): Promise<T> {
    const client = await this.pool.connect().catch((cause) => {
      throw new Problem('unavailable', `Cannot connect to the database: ${messageOf(cause)}`, { cause });
    });
    // After a failed step PostgreSQL refuses the rest, and takes the COMMIT behind them as a rollback.
    const execute = (steps: readonly Step[]): Promise<unknown[][]> => {
      const queries = steps.map(queryOf);
      const { stream } = client.connection;
      // They leave in one write, which costs about as much as a small statement does.
      stream.cork();
      const results = queries.map(async (query) => (await client.query(query)).rows);
      stream.uncork();
      return Promise.all(results).catch(explain);
    };
    try {
      if (!this.prepared.has(client)) await client.query(this.settings).catch(explain);
      this.prepared.add(client);
      const result = await runSession(execute, begin, work);
      client.release();
      return result;
    } catch (error) {
      // Closing the connection rolls back, and works on one that no longer answers.
      client.release(true);
      throw error;
    }
  }
}

export function openPostgres(url: string): Database {
  return new PostgresDatabase(url);
}
