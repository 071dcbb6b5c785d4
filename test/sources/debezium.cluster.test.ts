import { expect, onTestFinished, test } from 'vitest';
import { startDebezium } from '../services/debezium.ts';
import { queryOnce, startPostgres } from '../services/postgres.ts';
import { kafkaSettings } from '../support/backend.ts';
import { orders, scratchFolder } from '../support/configs.ts';
import { eventually } from '../support/eventually.ts';
import { startListener } from '../support/recording-listener.ts';
import { startTestHub } from '../support/test-hub.ts';
import { shopStatus } from './upstream-topic.ts';

const KEY = '9007199254740993';
const NEW_KEY = '9223372036854775807';

const FIELDS = {
  Name: 'text',
  Amount: 'number',
  Rate: 'number',
  CloseDate: 'date',
  Signed: 'datetime',
  Seen: 'datetime',
  Won: 'boolean',
  Notes: 'text',
  Tags: 'text',
  Refs: 'text',
  Counts: 'text',
  Doc: 'text',
  Scan: 'text',
};

/** Each of these is too long and too random to stay in its row. */
const LONG_VALUES = `
  string_agg(md5(n::text), ' é '), array_agg(md5(n::text)), array_agg(md5(n::text)::uuid), array_agg(hashtext(n::text)),
  jsonb_agg(md5(n::text)), decode(string_agg(md5(n::text), ''), 'hex')`;

test('rows reach a listener on both logs through real Debezium, its restart and its crash', {
  timeout: 400_000,
}, async () => {
  const postgres = await startPostgres({ settings: { wal_level: 'logical' } });
  onTestFinished(() => postgres.close());
  const query = (sql: string) => queryOnce(postgres.url, sql);
  await query(`
    CREATE TABLE deals (
      deal_id bigint PRIMARY KEY, title text NOT NULL, amount numeric(24, 4), rate numeric, closes date,
      signed timestamp, seen timestamptz, won boolean, internal text,
      notes text, tags text[], refs uuid[], counts int[], doc jsonb, scan bytea);
    INSERT INTO deals (deal_id, title) VALUES (1, 'from before')`);

  const { brokers, topicPrefix } = kafkaSettings();
  const connector = await startDebezium({ brokers, database: postgres.url, topicPrefix, folder: scratchFolder() });
  onTestFinished(() => connector.kill());
  const topic = `${topicPrefix}.public.deals`;
  const shop = {
    type: 'kafka',
    topic,
    format: 'debezium',
    object: 'Opportunity',
    map: { Name: 'title', CloseDate: 'closes' },
  };
  const objects = { Opportunity: { fields: FIELDS } };
  const [listener, embeddedListener] = [await startListener(), await startListener()];
  const hub = await startTestHub(orders(listener.url, { objects, sources: { shop } }));
  const embedded = orders(embeddedListener.url, { objects, sources: { shop: { ...shop, brokers } } });
  await startTestHub({ ...embedded, kafka: undefined, database: undefined });
  const arrival = (name: string) =>
    eventually(async () => {
      expect(listener.values('Name'), JSON.stringify(await shopStatus(hub))).toContain(name);
      return listener.accepted.findLast(({ fields }) => fields.Name === name)?.fields;
    }, 60_000);

  await query(`
    INSERT INTO deals
    SELECT ${KEY}, 'new', -12345678901234567890.0123, 0.125, '1969-07-20', '2027-01-31 09:30:00.123456',
           '2027-01-31 09:30:00.5+01', true, 'not declared', ${LONG_VALUES}
    FROM generate_series(1, 2000) n`);
  const [{ notes }] = await query(`SELECT notes FROM deals WHERE deal_id = ${KEY}`);
  const created = await arrival('new');
  expect(created).toMatchObject({
    Id: KEY,
    Amount: '-12345678901234567890.0123',
    Rate: '0.125',
    CloseDate: '1969-07-20',
    Signed: '2027-01-31T09:30:00.123456Z',
    Seen: '2027-01-31T08:30:00.500Z',
    Won: 'true',
    Notes: notes,
  });
  for (const name of ['Tags', 'Refs', 'Counts', 'Doc']) expect(JSON.parse(created[name])).toHaveLength(2000);
  expect(Buffer.from(created.Scan, 'base64')).toHaveLength(32_000);

  const rename = (title: string) => query(`UPDATE deals SET title = '${title}' WHERE deal_id > 1`);
  await connector.stop();
  await rename('while stopped');
  await connector.start();
  expect(await arrival('while stopped')).toEqual({ ...created, Name: 'while stopped' });

  // Connect saves its offsets once a minute, so after the crash it sends these again.
  await rename('second');
  await query(`UPDATE deals SET deal_id = ${NEW_KEY}, title = 'new key' WHERE deal_id = ${KEY}`);
  await rename('third');
  expect(await arrival('new key')).toEqual({ ...created, Id: NEW_KEY, Name: 'new key' });
  await arrival('third');
  await connector.kill();
  await rename('after the crash');
  await connector.start();
  expect(await arrival('after the crash')).toEqual({ ...created, Id: NEW_KEY, Name: 'after the crash' });

  await hub.idle();
  const names = listener.values('Name');
  expect(names.filter((name) => name !== 'second')).toEqual([
    'new',
    'while stopped',
    'new key',
    'third',
    'after the crash',
  ]);
  expect(names).toHaveLength(6);
  await eventually(() => {
    const rows = ({ accepted }: typeof listener) => new Set(accepted.map(({ fields }) => JSON.stringify(fields)));
    expect(rows(embeddedListener)).toEqual(rows(listener));
  });
  const channel = await hub.channel();
  expect(channel.repeats).toBeGreaterThan(0);
  expect(channel.setAside).toBe(0);
  expect(await shopStatus(hub)).toMatchObject({ state: 'reading', unread: 0, missing: [], problems: [] });
});
