import { existsSync, readdirSync } from 'node:fs';
import { chown, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { freePorts } from './free-ports.ts';
import { run } from './run.ts';
import { ServerProcess } from './server-process.ts';

export interface PostgresOptions {
  /** Added to the server's settings. */
  readonly settings?: Readonly<Record<string, string | number>>;
}

export interface Postgres {
  /** Of the superuser's own database. */
  readonly url: string;
  readonly server: ServerProcess;
  /** Ends the server and deletes its data. */
  close(): Promise<void>;
}

const DEBIAN_VERSIONS = '/usr/lib/postgresql';

/** Debian keeps the server's programs off the PATH. */
function program(name: string): string {
  if (!existsSync(DEBIAN_VERSIONS)) return name;
  const newestFirst = readdirSync(DEBIAN_VERSIONS).sort((a, b) => Number(b) - Number(a));
  return newestFirst.map((version) => join(DEBIAN_VERSIONS, version, 'bin', name)).find(existsSync) ?? name;
}

/** PostgreSQL refuses to run as root. */
async function serverUser(): Promise<{ uid: number; gid: number } | undefined> {
  if (process.getuid?.() !== 0) return undefined;
  return { uid: Number(await run('id', ['-u', 'postgres'])), gid: Number(await run('id', ['-g', 'postgres'])) };
}

/** Runs one statement on a connection of its own. */
export async function queryOnce<Row extends pg.QueryResultRow>(url: string, sql: string): Promise<Row[]> {
  const client = new pg.Client({ connectionString: url, connectionTimeoutMillis: 10_000 });
  await client.connect();
  try {
    return (await client.query<Row>(sql)).rows;
  } finally {
    await client.end();
  }
}

/** Makes an empty database on the server of `url`, and gives its URL. */
export async function createDatabase(url: string, name: string): Promise<string> {
  await queryOnce(url, `CREATE DATABASE ${pg.escapeIdentifier(name)} TEMPLATE template0`);
  const created = new URL(url);
  created.pathname = name;
  return created.href;
}

/** Starts PostgreSQL on loopback, with fsync on. */
export async function startPostgres({ settings }: PostgresOptions = {}): Promise<Postgres> {
  const user = await serverUser();
  const folder = await mkdtemp(join(tmpdir(), 'postrider-postgres-'));
  if (user) await chown(folder, user.uid, user.gid);
  const data = join(folder, 'data');
  const options = { ...user, cwd: folder };
  const [port] = await freePorts(1);
  const url = `postgres://postgres@127.0.0.1:${port}/postgres`;
  const all = { listen_addresses: '127.0.0.1', port, unix_socket_directories: '', max_connections: 300, ...settings };
  const server = new ServerProcess({
    command: program('postgres'),
    args: ['-D', data, ...Object.entries(all).flatMap(([name, value]) => ['-c', `${name}=${value}`])],
    options,
    log: join(folder, 'server.log'),
    isReady: async () => (await queryOnce(url, 'SELECT 1')).length === 1,
    stopSignal: 'SIGINT',
    // Unlike SIGKILL, this ends the server's other processes too. The next start still recovers as from a crash.
    killSignal: 'SIGQUIT',
  });

  async function close(): Promise<void> {
    await server.kill();
    await rm(folder, { recursive: true, force: true });
  }

  try {
    const flags = ['--username=postgres', '--auth=trust', '--encoding=UTF8', '--no-locale', '--no-sync'];
    await run(program('initdb'), ['-D', data, ...flags], options);
    await server.start();
  } catch (error) {
    await close();
    throw error;
  }
  return { url, server, close };
}
