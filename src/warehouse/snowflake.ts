import { addAbortSignal } from 'node:stream';
import type Sdk from 'snowflake-sdk';
import type { SnowflakeSettings } from '../config/sections/warehouse.ts';
import { SECOND } from '../model/duration.ts';
import { snowflakeDialect } from './snowflake-dialect.ts';
import type { Connection, Row } from './warehouse.ts';

const PAGE = 2000;
const SIGN_IN_WAIT = 30 * SECOND;
const SIGN_OUT_WAIT = 2 * SECOND;

/** What the hub's SQL relies on, and an account or a user may have set otherwise. */
const SESSION = `ALTER SESSION SET AUTOCOMMIT = TRUE, ABORT_DETACHED_QUERY = TRUE, ROWS_PER_RESULTSET = 0,
  QUOTED_IDENTIFIERS_IGNORE_CASE = FALSE, DATE_INPUT_FORMAT = 'AUTO', TIMESTAMP_INPUT_FORMAT = 'AUTO'`;

let driver: Promise<typeof Sdk> | undefined;

async function loadDriver(): Promise<typeof Sdk> {
  // Without the first, merely loading the driver calls the metadata services of three clouds.
  process.env.SNOWFLAKE_DISABLE_PLATFORM_DETECTION = 'true';
  process.env.SNOWFLAKE_DISABLE_MINICORE = 'true';
  process.env.SF_TELEMETRY_DISABLE_CONNECTION_SHAPE = 'true';
  const sdk = (await import('snowflake-sdk')).default;
  // Its own parser evaluates what is not JSON as JavaScript.
  sdk.configure({ logLevel: 'OFF', logFilePath: 'STDOUT', jsonColumnVariantParser: (text: string) => text });
  return sdk;
}

/** The driver retries for a long time and takes no signal, so a call is abandoned when the signal aborts. */
function call(signal: AbortSignal, start: (done: (error?: unknown) => void) => void): Promise<void> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const abandon = (): void => reject(signal.reason);
    signal.addEventListener('abort', abandon);
    start((error) => {
      signal.removeEventListener('abort', abandon);
      if (error) reject(error);
      else resolve();
    });
  });
}

/** Each piece of work signs in afresh, so no session expires, and each sees all that earlier ones committed. */
export async function connectSnowflake(settings: SnowflakeSettings, until: AbortSignal): Promise<Connection> {
  driver ??= loadDriver();
  const { account, username, privateKey, token, database, schema, warehouse, role, accessUrl } = settings;
  const connection = (await driver).createConnection({
    ...{ account, username, database, schema, warehouse, role, accessUrl },
    ...(token ? { authenticator: 'PROGRAMMATIC_ACCESS_TOKEN', token } : { authenticator: 'SNOWFLAKE_JWT', privateKey }),
    application: 'Postrider',
    rowMode: 'array',
    // The hub has its own schedule of retries, and says in its status what failed.
    sfRetryMaxLoginRetries: 1,
  });
  const close = (): Promise<void> =>
    call(AbortSignal.timeout(SIGN_OUT_WAIT), (done) => connection.destroy(done)).catch(() => {});
  await call(until, (done) => {
    const timer = setTimeout(() => done(new Error(`${accessUrl ?? account} does not answer`)), SIGN_IN_WAIT).unref();
    connection.connect((error) => {
      clearTimeout(timer);
      done(error);
    });
  });

  async function* pages(sqlText: string, params: readonly string[], signal: AbortSignal): AsyncGenerator<Row[]> {
    let statement!: Sdk.RowStatement;
    await call(signal, (complete) => {
      statement = connection.execute({ sqlText, binds: [...params], streamResult: true, complete });
    }).catch((error) => {
      if (signal.aborted) statement?.cancel(() => {});
      throw error;
    });
    let page: Row[] = [];
    for await (const row of addAbortSignal(signal, statement.streamRows())) {
      if (page.push(row.map((value: unknown) => (value === null ? null : String(value)))) < PAGE) continue;
      yield page;
      page = [];
    }
    if (page.length > 0) yield page;
  }

  await call(until, (complete) => connection.execute({ sqlText: SESSION, complete })).catch(async (error) => {
    await close();
    throw error;
  });
  // Snowflake makes MERGE and DELETE on one table wait for each other.
  return { dialect: snowflakeDialect, pages, writing: (work) => work(), close };
}
