import { readFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { orders, SECRETS } from '../support/configs.ts';
import { startListener } from '../support/recording-listener.ts';
import { startTestHub } from '../support/test-hub.ts';
import { confirm, openConsole, openPage, press, sees, signIn } from './browser.ts';
import { DIES_QUICKLY, order, ordersFrom, startDeadHub } from './trouble.ts';

test('an admin sees a listener go down and its messages die, reads why, and re-queues them all', async () => {
  const listener = await startListener();
  const hub = await startTestHub(orders(listener.url, { erp: DIES_QUICKLY }));
  const page = await openConsole(hub);
  await sees(page, 'All is well');

  listener.answer = () => 'reset';
  for (const first of [1, 31, 61, 91]) await hub.process(ordersFrom(first, 30));
  await sees(page, 'erp is down.');
  await sees(page, 'erp has dead letters: 120.');
  await page.getByRole('link', { name: 'The connection was cut' }).click();
  await sees(page, '120 dead messages');
  await sees(page, (await hub.destination()).lastError.reason);

  listener.answer = () => 'ack';
  await press(page, 'Re-queue all 120');
  await confirm(page, 'Re-queue 120 dead messages?', 'Re-queue');
  await sees(page, 'Re-queued 120 messages.');
  await page.getByRole('link', { name: 'Delivered' }).click();
  await sees(page, '120 delivered messages');
  expect(new Set(listener.values('Id')).size).toBe(120);
  await page.getByRole('link', { name: 'Overview' }).click();
  await sees(page, 'All is well');
});

test('a discard of all leaves alone a message that dies while the question is on show', async () => {
  const { hub } = await startDeadHub(ordersFrom(1, 2));
  const page = await openConsole(hub, '/messages');
  await press(page, 'Discard all 2');
  await sees(page, 'Discard 2 dead messages?');
  await hub.process(order(3));
  await hub.until({ dead: 3 });
  await confirm(page, 'Discard 2 dead messages?', 'Discard');
  await sees(page, 'Discarded 2 messages.');
  expect((await hub.messages('state=dead')).map(({ record }) => record)).toEqual(['opp-3']);
});

test('a keyboard alone searches, selects and discards, and only the selection goes', async () => {
  const { hub } = await startDeadHub([order(1), order(2, { Name: 'Zenith A' }), order(3, { Name: 'Zenith B' })]);
  const page = await openConsole(hub, '/messages');
  await sees(page, '3 dead messages');
  const tabTo = async (name: RegExp, key = 'Tab') => {
    const focused = () =>
      page.evaluate<string>('document.activeElement.ariaLabel ?? document.activeElement.textContent');
    for (let presses = 0; !name.test(await focused()); presses++) {
      expect(presses, `${name} is in reach`).toBeLessThan(20);
      await page.keyboard.press(key);
    }
  };

  await page.keyboard.press('/');
  await page.keyboard.type('zenith\n');
  await sees(page, '2 dead messages');
  await tabTo(/^Select 04l/);
  await page.keyboard.press('Space');
  await tabTo(/^Discard 1 selected/, 'Shift+Tab');
  await page.keyboard.press('Enter');
  await sees(page, 'Discard 1 dead message?');
  await tabTo(/^Discard$/);
  await page.keyboard.press('Enter');
  await sees(page, 'Discarded 1 message.');
  expect((await hub.messages('state=dead')).map(({ record }) => record)).toEqual(['opp-1', 'opp-3']);
});

test('a shared link leads through sign-in to its filter, which the export keeps', async () => {
  const { hub } = await startDeadHub(ordersFrom(1, 3));
  const page = await openPage(hub, '/messages?state=dead&record=opp-2');
  await signIn(page, SECRETS.ops);
  await sees(page, '1 dead message');
  const [download] = await Promise.all([page.waitForEvent('download'), page.getByText('Export CSV').click()]);
  expect((await readFile(await download.path(), 'utf8')).match(/opp-\d/g)).toEqual(['opp-2']);

  await press(page, 'Sign out');
  await sees(page, 'Use the secret of a client');
  await page.reload();
  await sees(page, 'Use the secret of a client');
});

test('the page says so when the hub stops answering', async () => {
  const hub = await startTestHub(orders('http://127.0.0.1:9/'));
  const page = await openConsole(hub);
  await sees(page, 'All is well');
  await hub.stop();
  await sees(page, /The hub does not answer.*may be out of date/);
  expect(await page.getByText('All is well').count()).toBe(0);
});
