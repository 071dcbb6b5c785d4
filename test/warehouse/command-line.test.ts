import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { expect, test } from 'vitest';
import { runCli } from '../support/cli.ts';
import { auditing, insert, startWarehouseHub } from './hubs.ts';
import { duckDbPlace } from './place.ts';

async function start(values: string[]) {
  const place = await duckDbPlace();
  const rows = values.flatMap((value) => ['old', 'new'].map((age) => [value, age]));
  await place.sql('CREATE TABLE CUSTOMERS (EMAIL VARCHAR, AGE VARCHAR)', insert('CUSTOMERS', rows));
  const hub = await startWarehouseHub(auditing(place, { CUSTOMERS: { keys: { email: ['EMAIL'] } } }));
  return { place, hub, unicity: (...args: string[]) => runCli(['unicity', ...args], { hub }) };
}

test('the audit fails while there are duplicates, and passes once they are repaired', async () => {
  const { place, unicity } = await start(['ann@example.com']);
  expect(await unicity('audit')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/CUSTOMERS +email +unique +1 +2 +0/),
  });
  const [id] = /^\S+(?=.*ann@example.com)/m.exec((await unicity('findings')).stdout);
  expect((await unicity('findings', id)).stdout).toMatch(/AGE \* +(old +new|new +old)/);

  const preview = await unicity('repair', 'customers', '--order-by', 'AGE desc');
  expect(preview.stdout).toMatch(/remove +ann@example.com +new[\s\S]*DELETE FROM[\s\S]*Nothing was changed/);
  expect(await place.sql('SELECT count(*) FROM CUSTOMERS')).toEqual([['2']]);
  expect((await unicity('repair', 'customers', '--order-by', 'AGE desc', '--apply')).stdout).toMatch(
    /Moved 1 row to the table CUSTOMERS_REMOVED_/,
  );
  expect(await place.sql('SELECT AGE FROM CUSTOMERS')).toEqual([['old']]);
  expect(await unicity('audit')).toMatchObject({ code: 0 });

  await place.sql('DROP TABLE CUSTOMERS');
  expect(await unicity('audit')).toMatchObject({ code: 1, stdout: expect.stringContaining('no table CUSTOMERS') });
});

test('an export has every finding, keeps values as text in a spreadsheet, and carries the warning', async () => {
  const risky = ['=1+1', '+1', '-1', '@SUM(A1)', '\t=1', ' =1', '007', '1E5', '2027-01-31', 'MAR1', 'true', "'quoted"];
  const plain = [
    'a,"b"\nc',
    'x;=1',
    'Zoë',
    '01a2d6c0-dc59',
    '12 High Street',
    ...Array.from({ length: 1000 }, (_, n) => `A-${n}`),
  ];
  const { hub, unicity } = await start([...risky, ...plain]);
  await hub.audit();
  const file = join(hub.site.folder, 'findings.csv');
  const { code, stderr } = await unicity('findings', '--csv', file);
  expect([code, stderr]).toEqual([0, expect.stringContaining('Duplicated data found on CUSTOMERS')]);
  const rows = parse(readFileSync(file), { bom: true, columns: true });
  expect(rows.map(({ value }) => value).sort()).toEqual([...risky.map((value) => `'${value}`), ...plain].sort());
  expect(rows[0]).toMatchObject({ object: 'CUSTOMERS', key: 'email', rows: '2', resolvedAt: '' });
});
