import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { FORMAT, type Header, MAGIC } from '../../src/backup/format.ts';
import { checkBackupFile } from '../../src/backup/read-file.ts';
import { jumpAt } from '../../src/backup/renumber.ts';
import { tablesOf } from '../../src/backup/tables.ts';
import { writeBackupFile } from '../../src/backup/write-file.ts';
import { sql } from '../../src/sql/sql.ts';
import { runCli } from '../support/cli.ts';
import { orders, scratchFolder } from '../support/configs.ts';
import { emptySite, restore } from './sites.ts';

const SOUND = readFileSync(new URL('format-1.ndjson.gz', import.meta.url));
const TEXT = gunzipSync(SOUND).toString();
const LINES = TEXT.split(/(?<=\n)/);
const HEADER: Header = {
  type: MAGIC,
  format: FORMAT,
  store: 1,
  takenAt: '2027-01-01T00:00:00Z',
  stopped: true,
  logs: [],
};
const SETTINGS = orders('http://127.0.0.1:1/');

const newFile = () => join(scratchFolder(), 'hub.backup');

function fileOf(bytes: Buffer | string) {
  const file = newFile();
  writeFileSync(file, bytes);
  return file;
}

test.each([
  ['is empty', ''],
  ['is cut in half', SOUND.subarray(0, SOUND.length >> 1)],
  ['lacks its last byte', SOUND.subarray(0, -1)],
  ['has a flipped bit', SOUND.map((byte, index) => (index === 900 ? byte ^ 4 : byte))],
  ['lacks its last line', gzipSync(LINES.slice(0, -1).join(''))],
  ['lacks a line', gzipSync(LINES.toSpliced(2, 1).join(''))],
  ['was edited', gzipSync(TEXT.replace('SO-1', 'SO-9'))],
  ['is two backups', Buffer.concat([SOUND, SOUND])],
  ['is other JSON', gzipSync('null\n')],
  ['is not compressed', 'listen: {}'],
])('a file that %s is refused', async (_, bytes) => {
  await expect(checkBackupFile(fileOf(bytes), 1)).rejects.toThrow('is damaged, cut short or not a Postrider backup');
});

test('a newer format is refused as such', async () => {
  const file = fileOf(gzipSync(`{"type":"${MAGIC}","format":${FORMAT + 1}}\n`));
  await expect(checkBackupFile(file, 1)).rejects.toThrow('Upgrade Postrider');
});

test('a backup is private, and replaces no file', async () => {
  const file = newFile();
  await writeBackupFile(file, HEADER, []);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  await expect(writeBackupFile(file, HEADER, [])).rejects.toThrow('exists already');
});

test('a backup that fails leaves no file', async () => {
  const file = newFile();
  function* failing() {
    yield { type: 'rows' as const, table: 'records', columns: ['id'], rows: [['a']] };
    throw new Error('The store went away');
  }
  await expect(writeBackupFile(file, HEADER, failing())).rejects.toThrow('The store went away');
  expect(readdirSync(dirname(file))).toEqual([]);
});

test('a column that a backup cannot hold, or a store cannot take, is named', async () => {
  await expect(tablesOf([[sql`CREATE TABLE later (picture BLOB)`]])).rejects.toThrow('later.picture');
  const file = newFile();
  await writeBackupFile(file, HEADER, [{ type: 'rows', table: 'records; --', columns: ['id'], rows: [] }]);
  await expect(restore(file, await emptySite(SETTINGS))).rejects.toThrow('records; --.id, which this release');
});

test('replay IDs jump further with each moment, and ahead even when the clock is behind', () => {
  const now = Date.parse('2027-01-01');
  for (const highest of [5, 1e15]) {
    const [first, second] = [1000, 2000].map((later) => jumpAt(now + later, now)(highest));
    expect(first - highest).toBeGreaterThanOrEqual(100_000);
    expect(second - first).toBe(100_000);
    expect(jumpAt(0, now)(highest)).toBe(highest + 1e9);
  }
});

test('the commands touch no data when there is no hub, or the file is damaged', async () => {
  const { folder: cwd } = await emptySite(SETTINGS);
  const [backup, damaged, check] = await Promise.all([
    runCli(['backup', 'a.backup'], { cwd }),
    runCli(['restore', fileOf(SOUND.subarray(0, -1))], { cwd }),
    runCli(['restore', '--check', '--json', fileOf(SOUND)], { cwd }),
  ]);
  expect(backup).toMatchObject({ code: 1, stderr: expect.stringContaining('No hub has kept its data in') });
  expect(damaged).toMatchObject({ code: 1, stderr: expect.stringContaining('cut short') });
  expect(JSON.parse(check.stdout)).toMatchObject({ stopped: true, rows: { records: 4 } });
  expect(readdirSync(cwd)).toEqual(['postrider.yaml']);
});
