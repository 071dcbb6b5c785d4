import { expect, test } from 'vitest';
import { OPPORTUNITY, orders } from '../support/configs.ts';
import { startListener } from '../support/recording-listener.ts';
import { startTestHub } from '../support/test-hub.ts';

async function start() {
  const listener = await startListener();
  const sending = (object: string) =>
    orders(listener.url, {
      objects: { Opportunity: OPPORTUNITY, Account: OPPORTUNITY },
      erp: { object },
      rule: { object },
    });
  return { listener, sending, hub: await startTestHub(sending('Opportunity')) };
}

const REFUSAL = /erp cannot change from Opportunity to Account while 1 of its messages wait/;

test("a destination's object cannot change while a message is pending, and can once it is discarded", async () => {
  const { hub, listener, sending } = await start();
  await hub.post('/v1/destinations/erp/pause');
  await hub.process({ id: 'deal', fields: { Name: 'x' } });
  await expect(hub.reload(sending('Account'))).rejects.toThrow(REFUSAL);
  await expect(hub.restart(sending('Account'))).rejects.toThrow(REFUSAL);

  await hub.restart(sending('Opportunity'));
  await hub.post('/v1/messages/discard', { state: 'pending' });
  await hub.reload(sending('Account'));
  await hub.post('/v1/destinations/erp/resume');
  await hub.publish({ id: 'acme', fields: { Name: 'x' } }, 'Account');
  await hub.idle();
  expect(listener.values('Id')).toEqual(['acme']);
  expect(await hub.messages('record=acme')).toMatchObject([{ state: 'delivered' }]);
});

test('a held message refuses the change too, and the old config goes on', async () => {
  const { hub, listener, sending } = await start();
  await hub.process(['a', 'b'].map((id) => ({ id, fields: { Name: id, OrderNumber__c: 'X' } })));
  await hub.idle();
  await expect(hub.reload(sending('Account'))).rejects.toThrow(REFUSAL);
  await hub.publish({ change: 'delete', id: 'a' });
  await hub.idle();
  expect(listener.values('Id')).toEqual(['a', 'b']);
});
