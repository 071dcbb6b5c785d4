import { equal, ok } from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { createReadStream, createWriteStream, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { fileURLToPath } from 'node:url';
import type { InputOf, OperationName, OutputOf } from '../../src/operations/table.ts';
import { nameOf } from '../load.ts';
import { SECRET } from '../publisher.ts';
import { browser } from './browser.ts';
import { DESTINATION, type Stage } from './stage.ts';

const CLIENT = fileURLToPath(new URL('client.js', import.meta.url));

async function writeRows({ setting }: Stage, file: string, header: string, line: (row: object) => string) {
  function* lines(): Generator<string> {
    yield header;
    for (let number = 0; number < setting.rows; number++) yield `${line(setting.shape.make(number))}\n`;
  }
  await pipeline(lines, createWriteStream(join(setting.folder, file)));
}

async function countLines(file: string): Promise<number> {
  let lines = 0;
  for await (const chunk of createReadStream(file)) {
    for (let at = chunk.indexOf(10); at >= 0; at = chunk.indexOf(10, at + 1)) lines++;
  }
  return lines;
}

async function writeCsv(stage: Stage): Promise<void> {
  const header = `Id,${Object.keys(stage.setting.shape.make(0))}\n`;
  await writeRows(stage, 'rows.csv', header, (row) => `${randomUUID()},${Object.values(row)}`);
}

async function snapshot(stage: Stage): Promise<void> {
  await writeCsv(stage);
  await stage.startHub({}, 'loaded');
  await stage.time('`publish --snapshot` of a CSV file with random IDs', async () => {
    equal((await stage.cli('publish', 'Opportunity', 'rows.csv', '--snapshot')).published, stage.setting.rows);
    await stage.until('pending', 0);
  });
}

async function send(stage: Stage): Promise<void> {
  stage.tally.expect(stage.setting.rows);
  await stage.startHub({}, 'loaded');
  await stage.time('`send --where TRUE`, until delivered', async () => {
    await stage.cli('send', DESTINATION, '--where', 'TRUE');
    await stage.tally.complete();
  });
  await stage.until('pending', 0);
}

async function sendTable(stage: Stage): Promise<void> {
  const [path, file] = ['warehouse.duckdb', 'rows.csv'].map((name) => join(stage.setting.folder, name));
  await writeCsv(stage);
  const { DuckDBInstance } = await import('@duckdb/node-api');
  const instance = await DuckDBInstance.create(path, { autoinstall_known_extensions: 'false' });
  const connection = await instance.connect();
  await connection.run('CREATE OR REPLACE TABLE DEALS AS FROM read_csv($1)', [file as string]);
  connection.closeSync();
  instance.closeSync();

  stage.tally.expect(stage.setting.rows);
  const fields = Object.keys(stage.setting.shape.make(0));
  await stage.startHub({ fields }, 'table', { warehouse: { type: 'duckdb', path } });
  await stage.time('`send --table` from DuckDB, until delivered', async () => {
    await stage.cli('send', DESTINATION, '--where', 'TRUE', '--table', 'DEALS');
    await stage.tally.complete();
  });
}

/** A send would make the messages in the order of their records' IDs, which is the easy case for every index. */
async function publish(stage: Stage): Promise<void> {
  await writeCsv(stage);
  await stage.startHub();
  await stage.hub.call('pauseDestination', { name: DESTINATION });
  await stage.time('`publish` of such a file, with a message for each row', async () => {
    await stage.cli('publish', 'Opportunity', 'rows.csv');
    await stage.until('pending', stage.setting.rows);
  });
}

async function die(stage: Stage): Promise<void> {
  const retry = { first: '100ms', max: '100ms', deadline: '200ms' };
  await stage.startHub({ url: `http://127.0.0.1:${stage.sparePort}/`, retry });
  await stage.time('an outage that makes them dead letters', async () => {
    await stage.hub.call('resumeDestination', { name: DESTINATION });
    await stage.until('dead', stage.setting.rows);
  });
}

/** The calls behind the console's screens. */
async function screens(stage: Stage): Promise<void> {
  const { rows } = stage.setting;
  await stage.startHub();
  const time = <Name extends OperationName>(
    title: string,
    name: Name,
    input: InputOf<Name>,
    isRight: (output: OutputOf<Name>) => unknown,
  ): Promise<void> => stage.time(title, async () => ok(isRight(await stage.hub.call(name, input)), title), 5);
  const [{ id = '', record = '' } = {}] = (await stage.hub.call('listMessages', { limit: 1 })).messages;
  const dead = { state: 'dead', limit: 50 } as const;

  await time('status', 'status', {}, ({ destinations }) => destinations.some((view) => view.dead === rows));
  await stage.time('`/metrics`', async () => {
    const response = await fetch(`${stage.hub.url}/metrics`, { headers: { authorization: `Bearer ${SECRET}` } });
    ok((await response.text()).includes(`state="dead"} ${rows}\n`));
  });
  await time('causes', 'groupMessages', {}, ({ groups }) => groups[0]?.count === rows);
  await time('a page of dead letters', 'listMessages', dead, ({ total }) => total === rows);
  await time('1,000 of them', 'listMessages', { ...dead, limit: 1000 }, ({ total }) => total === rows);
  await time('the oldest message', 'showMessage', { id }, ({ requests }) => requests.length > 0);
  await time("a record's trace", 'traceRecord', { record }, ({ records }) => records[0]?.messages.length === 1);
  await time(
    'a page of events',
    'listEvents',
    { name: 'Opportunity', after: rows - 25, limit: 25 },
    ({ events }) => events.length === 25,
  );
  await time('a search', 'listMessages', { ...dead, search: nameOf(rows >> 1) }, ({ total }) => total === 1);
}

async function exportDead(stage: Stage): Promise<void> {
  const file = join(stage.setting.folder, 'dead.csv');
  await stage.startHub();
  await stage.time('`messages export`', () => stage.cli('messages', 'export', '--state', 'dead', '--output', file));
  equal(await countLines(file), stage.setting.rows + 1);
  rmSync(file);
}

async function backUp(stage: Stage): Promise<void> {
  rmSync(join(stage.setting.folder, 'hub.backup'), { force: true });
  await stage.configure({}, 'data');
  await stage.time('`backup`', () => stage.cli('backup', 'hub.backup'));
}

async function restore(stage: Stage): Promise<void> {
  await stage.configure({}, 'restored');
  await stage.time('`restore`', () => stage.cli('restore', 'hub.backup'));
  await stage.startHub({}, 'restored');
  await stage.until('dead', stage.setting.rows);
  await stage.close();
  rmSync(join(stage.setting.folder, 'restored'), { recursive: true, force: true });
}

async function requeue(stage: Stage): Promise<void> {
  const { rows } = stage.setting;
  await stage.startHub();
  await stage.cli('destinations', 'pause', DESTINATION);
  await stage.time('`messages requeue --all`, while paused', async () =>
    equal((await stage.cli('messages', 'requeue', '--all', '--yes')).count, rows),
  );
}

async function redeliver(stage: Stage): Promise<void> {
  stage.tally.expect(stage.setting.rows);
  await stage.startHub();
  await stage.time('delivering those', async () => {
    await stage.hub.call('resumeDestination', { name: DESTINATION });
    await stage.tally.complete();
  });
}

function client(role: string, title: string): (stage: Stage) => Promise<void> {
  return async (stage) => {
    const { rows } = stage.setting;
    if (role === 'publisher') await writeRows(stage, 'rows.ndjson', '', JSON.stringify);
    await stage.startHub({ url: `http://127.0.0.1:${stage.sparePort}/` }, 'client');
    await stage.hub.call('pauseDestination', { name: DESTINATION });
    await stage.time(title, async () => {
      const args = [role, rows, stage.hub.url, SECRET, stage.sparePort].map(String);
      equal(Number(await stage.node(CLIENT, ...args)), rows);
      if (role === 'publisher') await stage.until('pending', rows);
    });
  };
}

export const JOBS: Record<string, (stage: Stage) => Promise<void>> = {
  snapshot,
  send,
  table: sendTable,
  publish,
  die,
  screens,
  browser,
  export: exportDead,
  backup: backUp,
  restore,
  requeue,
  redeliver,
  publisher: client('publisher', "the client's `publishAll`"),
  listener: client('listener', "the client's listener and inbox"),
  subscriber: client('subscriber', "the client's subscriber and inbox"),
};
