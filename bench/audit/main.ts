// Times the audit of a DuckDB table, through the hub's API, against the GROUP BY that one would write by hand.
import { deepStrictEqual } from 'node:assert';
import { mkdtempSync, rmSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { type DuckDBConnection, DuckDBInstance } from '@duckdb/node-api';
import { pino } from 'pino';
import { parseConfig } from '../../src/config/load.ts';
import { startHub } from '../../src/hub.ts';
import { median } from '../statistics.ts';

const { values: options } = parseArgs({
  options: {
    rows: { type: 'string', default: '5000000' },
    duplicates: { type: 'string', default: '1000' },
    repeats: { type: 'string', default: '7' },
  },
});
const [rows, duplicates, repeats] = [options.rows, options.duplicates, options.repeats].map(Number) as [
  number,
  number,
  number,
];
const SECRET = 'a-secret-for-the-benchmark';
const folder = mkdtempSync(join(tmpdir(), 'postrider-audit-'));
const path = join(folder, 'warehouse.duckdb');

async function inFile<T>(work: (connection: DuckDBConnection) => Promise<T>): Promise<T> {
  const instance = await DuckDBInstance.create(path, { autoinstall_known_extensions: 'false' });
  const connection = await instance.connect();
  return work(connection).finally(() => {
    connection.closeSync();
    instance.closeSync();
  });
}

const times = new Map<string, { wall: number; cpu: number }[]>();

async function time(name: string, work: () => Promise<number>): Promise<void> {
  const [start, usage] = [performance.now(), process.cpuUsage()];
  deepStrictEqual(await work(), duplicates, `${name} has miscounted`);
  const { user, system } = process.cpuUsage(usage);
  times.set(name, [...(times.get(name) ?? []), { wall: performance.now() - start, cpu: (user + system) / 1000 }]);
}

async function groupBy(connection: DuckDBConnection): Promise<number> {
  const result = await connection.runAndReadAll(
    'SELECT EMAIL, count(*) FROM CUSTOMERS GROUP BY EMAIL HAVING count(*) > 1',
  );
  return result.getRows().length;
}

/** A new hub, whose first audit has every finding to open and to copy to the audit table. */
async function auditTwice(repeat: number): Promise<void> {
  const settings = {
    listen: { port: 0 },
    dataDir: `data-${repeat}`,
    clients: { ops: { secret: SECRET, admin: true } },
    warehouse: {
      type: 'duckdb',
      path,
      audit: { schedule: 'off', tables: { CUSTOMERS: { keys: { email: ['EMAIL'] } } } },
    },
  };
  const config = parseConfig(JSON.stringify(settings), join(folder, 'postrider.yaml'));
  const hub = await startHub(config, { logger: pino({ level: 'error' }) });
  const post = (route: string): Promise<Response> =>
    fetch(hub.url + route, { method: 'POST', headers: { authorization: `Bearer ${SECRET}` } });
  const audit = async (): Promise<number> =>
    ((await (await post('/v1/unicity/audit')).json()) as { openFindings: number }).openFindings;
  try {
    await (await post('/v1/warehouse/mirror')).text();
    await time('audit, all findings new', audit);
    await time('audit, all findings known', audit);
  } finally {
    await hub.stop();
  }
}

try {
  await inFile((connection) =>
    connection.run(`CREATE TABLE CUSTOMERS AS
      SELECT n AS ID, md5((n % ${rows - duplicates})::VARCHAR)[:16] || '@example.com' AS EMAIL FROM range(${rows}) AS t(n)`),
  );
  for (let repeat = 0; repeat < repeats; repeat++) {
    // The hub opens the file for each audit, so the query has to as well.
    await time('bare GROUP BY', () => inFile(groupBy));
    await auditTwice(repeat);
    await inFile((connection) => connection.run('DROP TABLE POSTRIDER_FINDINGS'));
  }
} finally {
  rmSync(folder, { recursive: true, force: true });
}

/** A median with its range, and its ratio to the bare query's. */
function cells(name: string, clock: 'wall' | 'cpu'): string {
  const [runs = [], bare = []] = [name, 'bare GROUP BY'].map((name) => times.get(name)?.map((run) => run[clock]));
  const [middle, least, most] = [median(runs), Math.min(...runs), Math.max(...runs)].map(Math.round);
  return `${middle} (${least} to ${most}) | ${(median(runs) / median(bare)).toFixed(2)}`;
}

console.log(`${rows} rows, ${duplicates} duplicated values, ${repeats} runs, ${cpus().length} cores\n`);
console.log('| | ms | ratio | CPU ms | ratio |\n| --- | --: | --: | --: | --: |');
for (const name of times.keys()) console.log(`| ${name} | ${cells(name, 'wall')} | ${cells(name, 'cpu')} |`);
