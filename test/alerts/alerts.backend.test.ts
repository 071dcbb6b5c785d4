import { expect, test } from 'vitest';
import { HOUR, MINUTE } from '../../src/model/duration.ts';
import { orders } from '../support/configs.ts';
import { eventually } from '../support/eventually.ts';
import { ManualClock } from '../support/manual-clock.ts';
import { startListener } from '../support/recording-listener.ts';
import { startSmtpServer } from '../support/smtp-server.ts';
import { startTestHub } from '../support/test-hub.ts';
import { duckDbPlace } from '../warehouse/place.ts';

const ALERTS = 'Postrider_Alert__e';

async function setUp({ answer = () => 'ack', settings = {}, clock, mail = {} } = {}) {
  const [listener, smtp] = await Promise.all([startListener(answer), startSmtpServer()]);
  const config = orders(listener.url, { alerts: { to: 'ops' }, ...settings });
  config.destinations.ops = { type: 'email', url: smtp.url, from: 'hub@example.com', to: 'ann@example.com', ...mail };
  config.objects = { ...config.objects, Marker: { fields: {} } };
  const hub = await startTestHub(config, clock && { clock });
  const raised = async () => (await hub.get(`/v1/events/${ALERTS}?after=0`)).events.map(({ fields }) => fields);
  const alerts = async () =>
    (await raised())
      .filter(({ Subject__c }) => Subject__c !== 'Marker')
      .map(({ Kind__c, Subject__c, Count__c }) => `${Kind__c} ${Subject__c} ${Count__c ?? ''}`.trim());
  const until = (...expected) => eventually(async () => expect(await alerts()).toEqual(expected));
  let markers = 0;
  /** Causes an alert and waits for it, so that any that was due before has come too. */
  const flush = async () => {
    const id = `m${++markers}`;
    await hub.publish(
      [
        { id, change: 'delete' },
        { id, change: 'update', fields: {} },
      ],
      'Marker',
    );
    await eventually(async () =>
      expect((await raised()).filter((a) => a.Subject__c === 'Marker')).toHaveLength(markers),
    );
    return alerts();
  };
  const mails = () => smtp.mails.filter(({ subject }) => !subject.includes('Marker'));
  return { hub, listener, mails, until, flush };
}

const deals = (count, prefix = 'r') =>
  Array.from({ length: count }, (_, index) => ({ id: `${prefix}${index}`, fields: { Name: 'x' } }));
const twins = (value) => ['a', 'b'].map((id) => ({ id: id + value, fields: { Name: id, OrderNumber__c: value } }));

test("duplicates planted behind the hub's back are mailed once, through audits and a restart", async () => {
  const place = await duckDbPlace();
  await place.sql('CREATE TABLE CUSTOMERS AS SELECT range % 3000 AS EMAIL, range % 5998 AS CODE FROM range(6000)');
  const audit = { tables: { CUSTOMERS: { keys: { email: ['EMAIL'], code: ['CODE'] } } } };
  const { hub, mails, flush } = await setUp({ settings: { warehouse: { ...place.settings, audit } } });
  await hub.post('/v1/unicity/audit');
  await eventually(() => expect(mails()).toHaveLength(1));
  expect(mails()[0]).toMatchObject({
    recipients: ['ann@example.com'],
    subject: 'Postrider: duplicate, CUSTOMERS',
    text: expect.stringContaining('The audit found 3,002 duplicated key values in CUSTOMERS'),
  });
  expect(hub.logs).toContainEqual(expect.objectContaining({ alert: 'duplicate', count: 3002 }));

  await hub.post('/v1/unicity/audit');
  await hub.restart();
  await hub.post('/v1/unicity/audit');
  expect(await flush()).toEqual(['duplicate CUSTOMERS 3002']);
  await hub.idle();
  expect(mails()).toHaveLength(1);
});

test('a duplicate, a set-aside event and a long hold each alert once, even if the hub stops before it tells', async () => {
  const clock = new ManualClock();
  const { hub, until, flush } = await setUp({ clock });
  await hub.process(twins('SO-1'));
  await hub.restart();
  await until('duplicate Opportunity 1');

  clock.advance(59 * MINUTE);
  await hub.process(twins('SO-2'));
  await until('duplicate Opportunity 1', 'duplicate Opportunity 1');
  clock.advance(2 * MINUTE);
  await hub.restart();
  expect((await flush()).slice(2)).toEqual(['held erp 1']);
  await hub.restart();
  expect(await flush()).toHaveLength(3);
});

test('dead letters that die over minutes make one alert, and those that it missed are told an hour later', async () => {
  const clock = new ManualClock();
  const erp = { retry: { first: '1s', max: '1s', deadline: '1s' } };
  const { hub, until, flush } = await setUp({ clock, answer: () => 'nack', settings: { erp } });
  const kill = async (prefix, dead) => {
    await hub.process(deals(100, prefix));
    await eventually(async () => {
      clock.advance(1000);
      expect(await hub.destination()).toMatchObject({ dead });
    });
  };
  await kill('a', 100);
  await until('dead-letter erp 100');
  clock.advance(5 * MINUTE);
  await kill('b', 200);
  await hub.restart();
  await kill('c', 300);
  expect(await flush()).toHaveLength(1);
  clock.advance(HOUR);
  await until('dead-letter erp 100', 'dead-letter erp 200');

  await hub.post('/v1/messages/discard', { destination: 'erp', state: 'dead' });
  await flush();
  await kill('d', 100);
  await until('dead-letter erp 100', 'dead-letter erp 200', 'dead-letter erp 100');
});

test('a destination is told down and then up', async () => {
  const erp = { batchSize: 1, retry: { first: '20ms', max: '20ms' } };
  const { hub, listener, mails, until } = await setUp({ answer: () => 503, settings: { erp } });
  await hub.publish(deals(5));
  await until('destination-down erp');
  listener.answer = () => 'ack';
  await until('destination-down erp', 'destination-up erp');
  await eventually(() =>
    expect(mails().map(({ text }) => text)).toEqual([expect.stringContaining('503'), 'erp is up again.\n']),
  );
});

test("an alert's own dead letter raises no alert", async () => {
  const { url } = await startSmtpServer({ onRcptTo: (_address, _session, done) => done(new Error('No such user')) });
  const { hub, flush } = await setUp({ mail: { url, retry: { first: '10ms', deadline: '10ms' } } });
  await hub.publish(twins('SO-1'));
  await hub.until({ dead: 1 }, 'ops');
  expect(await flush()).toEqual(['duplicate Opportunity 1']);
});

test('alerts.to must name destinations that take alerts', async () => {
  await expect(setUp({ settings: { alerts: { to: ['erp', 'opz'] } } })).rejects.toThrow(
    /(?=.*Did you mean ops\?)(?=.*erp takes Opportunity)/s,
  );
});
