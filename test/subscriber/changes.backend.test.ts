import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { RuleSet } from '../../src/rules/rule-set.ts';
import { OPPORTUNITY, orders } from '../support/configs.ts';
import { startListener } from '../support/recording-listener.ts';
import { startTestHub } from '../support/test-hub.ts';

async function start(settings: Record<string, object> = {}) {
  const listener = await startListener();
  const hub = await startTestHub(orders(listener.url, { rule: { on: ['change', 'delete'] }, ...settings }));
  const sent = async () => {
    await hub.idle();
    return listener.accepted.map(({ fields }) => fields);
  };
  const streamed = async () => (await hub.get('/v1/events/Opportunity')).events.map(({ replayId }) => replayId);
  const setAside = async () => (await hub.get('/v1/events/Opportunity/set-aside')).events;
  return { hub, listener, sent, streamed, setAside };
}

describe('each kind of change', () => {
  test('sends the record as it was right after its event', async () => {
    const { hub, sent } = await start();
    await hub.publish([
      { change: 'create', id: 'a', fields: { Name: 'one', Amount: 1 } },
      { change: 'update', id: 'a', fields: { StageName: 'Won' } },
      { change: 'update', id: 'a', fields: { Amount: null } },
      { id: 'a', fields: { Name: 'two' } },
      { change: 'delete', id: 'a' },
      { change: 'undelete', id: 'a' },
    ]);
    expect(await sent()).toEqual([
      { Id: 'a', ChangeType: 'CREATE', Name: 'one', Amount: '1.0' },
      { Id: 'a', ChangeType: 'UPDATE', Name: 'one', Amount: '1.0', StageName: 'Won' },
      { Id: 'a', ChangeType: 'UPDATE', Name: 'one', StageName: 'Won' },
      { Id: 'a', ChangeType: 'UPDATE', Name: 'two' },
      { Id: 'a', ChangeType: 'DELETE', Name: 'two' },
      { Id: 'a', ChangeType: 'UNDELETE', Name: 'two' },
    ]);
  });

  test.each([
    ['create', ['one']],
    ['change', ['one', 'two']],
    ['delete', ['two']],
  ])('fires a rule on %s', async (on, names) => {
    const { hub, sent } = await start({ rule: { on } });
    await hub.publish([
      { id: 'a', fields: { Name: 'one' } },
      { id: 'a', fields: { Name: 'two' } },
      { change: 'delete', id: 'a' },
    ]);
    expect((await sent()).map(({ Name }) => Name)).toEqual(names);
  });

  test('fires no rule when it changes nothing', async () => {
    const { hub, sent } = await start();
    await hub.publish([
      { id: 'a', fields: { Name: 'one', Amount: 1.5 } },
      { id: 'a', fields: { Amount: '1.50', Name: 'one', StageName: null } },
      { change: 'update', id: 'a', fields: { Name: 'one' } },
      { change: 'delete', id: 'a' },
      { change: 'delete', id: 'a' },
    ]);
    expect((await sent()).map(({ ChangeType }) => ChangeType)).toEqual(['CREATE', 'DELETE']);
  });

  test('a snapshot loads the record, fires no rule and is not streamed', async () => {
    const { hub, sent, streamed } = await start();
    await hub.publish(Array.from({ length: 2500 }, (_, id) => ({ change: 'snapshot', id, fields: { Name: 'old' } })));
    await hub.publish({ change: 'update', id: 7, fields: { Amount: 2 } });
    expect(await sent()).toEqual([{ Id: '7', ChangeType: 'UPDATE', Name: 'old', Amount: '2.0' }]);
    expect(await streamed()).toEqual([2501]);
  });

  test('an older version from the same client is counted and dropped', async () => {
    const { hub, sent, streamed } = await start();
    const at = (version: unknown, Name: string) => ({ id: 'a', version, fields: { Name } });
    await hub.process([at('9007199254740993', 'new'), at('9007199254740992', 'old'), at('9007199254740993', 'equal')]);
    await hub.request('POST', '/v1/events/Opportunity', at(1, 'other client'), {
      authorization: 'Bearer crm-secret-for-tests',
    });
    expect((await sent()).map(({ Name }) => Name)).toEqual(['new', 'equal', 'other client']);
    expect(await streamed()).toEqual([1, 3, 4]);
    expect(await hub.channel()).toMatchObject({ applied: 3, stale: 1 });
  });
});

describe('a record first met through an update', () => {
  test('is held, with the unknown fields named, until they are known', async () => {
    const { hub, sent } = await start({ erp: { fields: ['Name', 'Amount', 'ChangeType'] } });
    await hub.process({ change: 'update', id: 'a', fields: { Amount: 1 } });
    expect(await hub.messages()).toMatchObject([
      { state: 'held', code: 'unknown-fields', reason: expect.stringContaining("record's Name.") },
    ]);

    await hub.process({ change: 'snapshot', id: 'a', fields: { Name: 'found', Amount: 1 } });
    expect(await sent()).toMatchObject([{ Name: 'found', Amount: '1.0' }]);
  });

  test('costs no more for each update as its held messages pile up', async () => {
    const { hub, sent } = await start({ erp: { fields: ['Name', 'Amount', 'ChangeType'] } });
    const update = (Amount: number) => ({ change: 'update', id: 'a', fields: { Amount } });
    await hub.process(Array.from({ length: 50 }, (_, n) => update(n)));
    const retest = vi.spyOn(RuleSet.prototype, 'retest');
    onTestFinished(() => retest.mockRestore());
    await hub.process(update(50));
    expect(retest.mock.calls.flatMap(([, , , messages]) => messages)).toHaveLength(1);

    await hub.process({ change: 'update', id: 'a', fields: { Name: 'found' } });
    expect(await sent()).toMatchObject([{ Name: 'found', Amount: '50.0' }]);
  });

  test('goes at once if previous or the update has all that the message needs', async () => {
    const { hub, sent } = await start({ erp: { fields: ['Name', 'Amount', 'ChangeType'] } });
    await hub.publish({ change: 'update', id: 'a', previous: { Name: 'known', Amount: 1 }, fields: { Amount: 2 } });
    expect(await sent()).toMatchObject([{ Name: 'known', Amount: '2.0' }]);
  });
});

describe('repeats', () => {
  test('have no second effect, in one request or after a restart', async () => {
    const { hub, sent, streamed } = await start();
    const first = { id: 'a', eventId: '1', fields: { Name: 'one', Amount: 1 } };
    await hub.process([first, first, { id: 'a', eventId: '2', fields: { Name: 'two' } }]);
    await hub.restart();
    await hub.process({ ...first, fields: { StageName: null, Amount: '1.0', Name: 'one' } });
    await hub.process({ change: 'create', id: 'a', fields: { Name: 'two' } });

    expect((await sent()).map(({ Name }) => Name)).toEqual(['one', 'two']);
    expect(await streamed()).toEqual([1, 3]);
    expect(await hub.channel()).toMatchObject({ applied: 2, repeats: 3, setAside: 0 });
    expect(await hub.findings()).toEqual([]);
  });
});

describe('a clash on the primary key', () => {
  const clash = [
    { change: 'create', id: 'a', fields: { Name: 'first' } },
    { change: 'create', id: 'a', eventId: 'retried', fields: { Name: 'second' } },
    { change: 'create', id: 'a', eventId: 'retried', fields: { Name: 'second' } },
    { change: 'create', id: 'b', fields: { Name: 'bystander' } },
  ];

  test('is a finding, and the event waits until an admin applies it, once', async () => {
    const { hub, sent, streamed, setAside } = await start();
    await hub.process(clash);
    expect(await hub.findings()).toMatchObject([
      { object: 'Opportunity', key: 'Id', keyType: 'primary', value: 'a', rows: 2, resolvedAt: null },
    ]);
    expect(await setAside()).toMatchObject([{ replayId: 2, code: 'duplicate-id', fields: { Name: 'second' } }]);
    expect(await streamed()).toEqual([1, 4]);

    const apply = () => hub.post('/v1/events/Opportunity/set-aside/apply', { replayIds: [2] });
    await Promise.all([apply(), apply()]);
    expect((await sent()).filter(({ Id }) => Id === 'a').map(({ Name }) => Name)).toEqual(['first', 'second']);
    expect(await setAside()).toEqual([]);
    expect(await streamed()).toEqual([1, 4, 5]);
    expect(await hub.findings('state=open')).toEqual([]);
  });

  test('is resolved when the event is discarded', async () => {
    const { hub, sent, setAside } = await start();
    await hub.process([...clash, { change: 'create', id: 'a', fields: { Name: 'third' } }]);
    expect(await hub.findings()).toMatchObject([{ rows: 3 }]);
    const discard = (body: object) => hub.post('/v1/events/Opportunity/set-aside/discard', body);
    expect(await discard({ replayIds: [2] })).toEqual({ count: 1 });
    expect(await hub.findings()).toMatchObject([{ rows: 2, resolvedAt: null }]);
    expect(await discard({ all: true })).toEqual({ count: 1 });
    expect(await hub.findings()).toMatchObject([{ resolvedAt: expect.any(String) }]);
    expect(await setAside()).toEqual([]);
    expect(await sent()).toHaveLength(2);
  });

  test('is discarded by the hundred, a page at a time', async () => {
    const { hub, setAside } = await start();
    await hub.process(
      Array.from({ length: 900 }, (_, n) => ({ change: 'create', id: `r${n % 450}`, fields: { Name: `v${n}` } })),
    );
    expect(await hub.post('/v1/events/Opportunity/set-aside/discard', { all: true })).toEqual({ count: 450 });
    expect(await setAside()).toEqual([]);
    expect(await hub.findings('state=open')).toEqual([]);
  });

  test('includes a known event ID with other content', async () => {
    const { hub, sent, setAside } = await start();
    await hub.process({ id: 'a', eventId: 'e', fields: { Name: 'first' } });
    await hub.process({ id: 'a', eventId: 'e', fields: { Name: 'second' } });
    expect(await hub.findings()).toMatchObject([{ key: 'eventId', keyType: 'primary', value: 'e', rows: 2 }]);
    expect(await setAside()).toMatchObject([{ code: 'duplicate-event-id' }]);
    expect(await sent()).toHaveLength(1);
  });
});

test('an update to a deleted record is set aside, and applying it brings the record back', async () => {
  const { hub, sent, setAside } = await start();
  await hub.process([
    { id: 'a', fields: { Name: 'one' } },
    { change: 'delete', id: 'a' },
    { change: 'update', id: 'a', fields: { Amount: 5 } },
  ]);
  expect(await setAside()).toMatchObject([{ code: 'record-deleted' }]);
  await hub.post('/v1/events/Opportunity/set-aside/apply', { all: true });
  expect((await sent()).at(-1)).toEqual({ Id: 'a', ChangeType: 'UNDELETE', Name: 'one', Amount: '5.0' });
});

test('a record with a Salesforce ID is traced by its 15 characters too', async () => {
  const { hub } = await start({ objects: { Opportunity: { ...OPPORTUNITY, id: 'salesforce' } } });
  const [{ id }] = await hub.process({ id: '0065g00000XyZab', fields: { Name: 'one' } });
  expect(id).toHaveLength(18);
  expect((await hub.get('/v1/trace?record=0065g00000XyZab')).records).toMatchObject([
    { id, messages: [{ record: id }] },
  ]);
});
