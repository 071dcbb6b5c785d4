import { expect, test } from 'vitest';
import { orders, SECRETS } from '../support/configs.ts';
import { startTestHub } from '../support/test-hub.ts';
import { confirm, inspect, openConsole, openPage, press, sees, signIn } from './browser.ts';
import { MARKUP, order, startTroubledHub, VIEWER } from './trouble.ts';

const EMPTY_SCREENS = {
  overview: ['/', 'All is well'],
  messages: ['/messages', 'No dead letters'],
  message: ['/messages/04lAb3xZ0000001IAA', 'There is no message'],
  records: ['/records', 'Where did my order go?'],
  destinations: ['/destinations', 'Download WSDL'],
  unicity: ['/unicity', 'No duplicates'],
  events: ['/events', 'No recent events'],
  sources: ['/sources', 'No sources'],
  actions: ['/actions', 'No one has done anything yet'],
};

test('every screen of a new hub says what would be there, and passes axe', async () => {
  const page = await openPage(await startTestHub(orders('http://127.0.0.1:9/')));
  await signIn(page, 'wrong');
  await sees(page, 'No client has this secret.');
  await inspect(page, 'sign-in');
  await signIn(page, SECRETS.ops);
  await sees(page, 'All is well');
  for (const [name, [path, text]] of Object.entries(EMPTY_SCREENS)) {
    await page.goto(path);
    await sees(page, text);
    await inspect(page, `empty-${name}`);
  }
});

test('the screens for messages show what is stuck, keep outside text as text, and pass axe', async () => {
  const { hub } = await startTroubledHub();
  const page = await openConsole(hub);
  const go = (name: string | RegExp) => page.getByRole('link', { name }).first().click();
  await sees(page, 'erp has dead letters: 127.');
  await sees(page, 'Duplicates a key');
  await inspect(page, 'overview');

  await go(/^Messages/);
  await sees(page, '127 dead messages');
  await inspect(page, 'messages');
  await go('An HTTP error');
  await sees(page, '3 dead messages');
  await press(page, 'Re-queue all 3');
  await sees(page, 'Re-queue 3 dead messages?');
  await inspect(page, 'confirm');
  await page.keyboard.press('Escape');

  await go(/^04l/);
  await sees(page, MARKUP);
  await page.getByText('The reply').first().click();
  await inspect(page, 'message');

  await go('Find a record');
  await page.getByRole('searchbox').fill('SO-1042');
  await page.keyboard.press('Enter');
  await sees(page, /It waits for 04l/);
  await inspect(page, 'records');
  await press(page, 'Send to billing now');
  await confirm(page, 'Send opp-1042 to billing?', 'Send');
  await sees(page, /Queued 04l\w+ for billing/);

  await go(/^Destinations/);
  await sees(page, 'The listener is busy');
  await inspect(page, 'destinations');
  await press(page, 'Test');
  await confirm(page, 'Test erp', 'Send a test');
  await sees(page, '<notifications');
  await inspect(page, 'test-send');
  await press(page, 'Close');
  await press(page, 'Pause');
  await press(page, 'Resume');
  await sees(page, 'Resumed erp.');

  await go('Admin actions');
  await sees(page, 'Pause destination');
  await inspect(page, 'actions');
});

test('the screens for duplicates, events and sources act on what they show, and pass axe', async () => {
  const { hub } = await startTroubledHub();
  const page = await openConsole(hub, '/unicity');
  await press(page, 'Run the audit');
  await sees(page, 'The audit found 2 duplicated values');
  await page.getByRole('link', { name: 'SO-1001' }).click();
  await page.getByRole('table', { name: 'What clashes' }).getByRole('link', { name: 'opp-2000' }).waitFor();
  await inspect(page, 'unicity');
  await page.getByRole('row', { name: 'CUSTOMERS' }).getByRole('button').click();
  await page.getByLabel('Keep the first row').fill('ID desc');
  await page.keyboard.press('Enter');
  await page.getByRole('row', { name: /remove 1 orders@example.com Oslo/i }).waitFor();
  await inspect(page, 'repair');
  await press(page, 'Close');
  await press(page, 'Apply');
  await confirm(page, 'Apply 1 set-aside event?', 'Apply');
  await page.getByText('Set-aside events of').waitFor({ state: 'detached' });

  await page.goto('/events?follow=1');
  await sees(page, '/data/OpportunityChangeEvent');
  await hub.publish(order(3000));
  await sees(page, 'SO-3000');
  await inspect(page, 'events');
  await page.getByLabel('After replay ID', { exact: true }).last().fill('1');
  await page.keyboard.press('Enter');
  await sees(page, 'SO-1001');
  expect(await page.getByText('SO-1000').count()).toBe(0);

  await page.goto('/sources');
  await page.getByText('The event', { exact: true }).click();
  await sees(page, MARKUP);
  await inspect(page, 'sources');
  await press(page, 'Discard');
  await confirm(page, 'Discard 1 unread event?', 'Discard');
  await sees(page, 'Discarded 1 event.');
});

test('a read-only client sees the trouble and no button that acts, even on a phone', async () => {
  const { hub } = await startTroubledHub();
  const page = await openConsole(hub, '/', VIEWER);
  await page.setViewportSize({ width: 390, height: 800 });
  const screens = {
    '/messages': '127 dead messages',
    '/destinations': 'Download WSDL',
    '/unicity': 'Set-aside events',
    '/sources': 'What it could not read',
    '/': 'An HTTP error',
  };
  for (const [path, text] of Object.entries(screens)) {
    await page.goto(path);
    await sees(page, text);
    expect((await page.getByRole('button').allTextContents()).filter((name) => name !== 'Search')).toEqual([
      'Sign out',
    ]);
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(390);
  }
  await inspect(page, 'phone');
});
