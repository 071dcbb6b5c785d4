import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startTestHub } from '../support/test-hub.ts';

const NAMES = Array.from({ length: 30 }, (_, number) => `Object${number}__c`);
const objects = Object.fromEntries(NAMES.map((name) => [name, { fields: { Text__c: 'text' } }]));

function liveMegabytes() {
  setFlagsFromString('--expose-gc');
  runInNewContext('gc')();
  return process.memoryUsage().heapUsed / 2 ** 20;
}

test('a hub with many channels starts without a warning', async () => {
  const warned = vi.spyOn(process, 'emitWarning');
  onTestFinished(() => warned.mockRestore());
  await startTestHub({ objects });
  expect(warned).not.toHaveBeenCalled();
});

test('a channel that has gone quiet keeps none of its events in memory', async () => {
  const hub = await startTestHub({ objects });
  const before = liveMegabytes();
  for (const name of NAMES) await hub.process({ fields: { Text__c: name.padEnd(1_000_000, 'x') } }, name);
  expect(liveMegabytes() - before).toBeLessThan(NAMES.length / 2);
});
