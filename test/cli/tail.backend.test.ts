import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runCli, startCli } from '../support/cli.ts';
import { OPPORTUNITY, SECRETS, scratchFolder } from '../support/configs.ts';
import { eventually } from '../support/eventually.ts';
import { startTestHub } from '../support/test-hub.ts';

const SETTINGS = {
  clients: { ops: { secret: SECRETS.ops, admin: true }, crm: { secret: SECRETS.crm, publish: ['Opportunity'] } },
  objects: { Opportunity: OPPORTUNITY },
  events: { Order__e: { fields: { Number__c: 'integer' } } },
};

async function startTail(hub, ...args) {
  const tail = startCli(['tail', ...args], { hub });
  await eventually(() => expect(tail.output.stderr).toContain('Following'));
  return { ...tail, prints: (text) => eventually(() => expect(tail.output.stdout).toContain(text)) };
}

test('prints new events, and with an inbox goes on from where it stopped', async () => {
  const hub = await startTestHub(SETTINGS);
  const args = ['opportunity', '--inbox', join(scratchFolder(), 'tail.db')];
  await hub.process({ id: 'old', fields: { Name: 'Old' } });
  const first = await startTail(hub, ...args);
  await hub.process({ id: 'a', fields: { Name: 'Acme\nLtd' } });
  await first.prints('Acme');
  expect(await first.kill('SIGINT')).toMatchObject({ code: 0, stdout: '2  CREATE Opportunity a  Name="Acme\\nLtd"\n' });

  await hub.process({ change: 'update', id: 'a', fields: { Amount: 5 } });
  const second = await startTail(hub, ...args);
  await second.prints('Amount');
  expect(second.output.stdout).toBe('3  UPDATE Opportunity a  Amount=5\n');
});

test('prints retained platform events as JSON, and carries on when the hub comes back', async () => {
  const hub = await startTestHub(SETTINGS);
  await hub.process({ fields: { Number__c: 1 } }, 'Order__e');
  const tail = await startTail(hub, 'Order__e', '--from', 'oldest', '--json');
  await tail.prints('"Number__c":1');
  await hub.restart({ ...SETTINGS, listen: { port: new URL(hub.url).port } });
  await hub.process({ fields: { Number__c: '9007199254740993' } }, 'Order__e');
  await tail.prints('9007199254740993');
  expect(
    tail.output.stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toMatchObject([
    { object: 'Order__e', replayId: 1 },
    { object: 'Order__e', replayId: 2 },
  ]);
});

test('says what is wrong with a name or a right', async () => {
  const hub = await startTestHub(SETTINGS);
  expect(await runCli(['tail', 'Oportunity'], { hub })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Did you mean Opportunity?'),
  });
  expect(await runCli(['tail', 'Opportunity', '--token', SECRETS.crm], { hub })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('403'),
  });
});
