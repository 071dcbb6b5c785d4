import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import { eventually } from '../support/eventually.ts';
import { ManualClock } from '../support/manual-clock.ts';
import { REST, startQuietShop } from './shop.ts';

test('while the subscriber is stalled, a write says whether it was logged, and a read gives what there is', async () => {
  const clock = new ManualClock();
  const { hub } = await startQuietShop({ clock });
  await hub.process({ id: 'deal', fields: { Name: 'before' } });
  const url = `${REST}/sobjects/Opportunity/deal`;
  const afterWaiting = async (method: string, body?: object) => {
    const ticker = setInterval(() => clock.advance(5000), 10);
    return (await hub.request(method, url, body).finally(() => clearInterval(ticker))).json;
  };

  const store = new Sqlite(join(hub.site.folder, 'data', 'store.sqlite'));
  onTestFinished(() => void store.close());
  store.exec('BEGIN IMMEDIATE');
  expect(await afterWaiting('PATCH', { Name: 'logged' })).toMatchObject([{ errorCode: 'REQUEST_RUNNING_TOO_LONG' }]);
  expect(await afterWaiting('PATCH', { Name: 'refused' })).toMatchObject([{ errorCode: 'SERVER_UNAVAILABLE' }]);
  expect(await afterWaiting('GET')).toMatchObject({ Name: 'before' });
  store.exec('ROLLBACK');
  await eventually(async () => expect(await hub.get(url)).toMatchObject({ Name: 'logged' }));
  expect((await hub.get('/v1/events/Opportunity')).events).toHaveLength(2);
});
