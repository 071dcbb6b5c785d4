import { join } from 'node:path';
import { AxeBuilder } from '@axe-core/playwright';
import type { Page } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { launchChromium } from '../services/chromium.ts';
import { SECRETS } from '../support/configs.ts';

export async function signIn(page: Page, secret: string) {
  await page.getByLabel('Secret').fill(secret);
  await page.keyboard.press('Enter');
}

/** A page on the hub. The test fails if a script throws, the content policy is broken, or a request leaves the hub. */
export async function openPage(hub: { url: string }, path = '/') {
  const browser = await launchChromium();
  const context = await browser.newContext({
    baseURL: hub.url,
    viewport: { width: 1320, height: 860 },
    locale: 'en-US',
    timezoneId: 'UTC',
  });
  const page = await context.newPage();
  const faults: string[] = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (line) => /Content Security Policy|Trusted/.test(line.text()) && faults.push(line.text()));
  page.on('request', (request) => request.url().startsWith(hub.url) || faults.push(request.url()));
  onTestFinished(async () => {
    await browser.close();
    expect(faults).toEqual([]);
  });
  await page.goto(path);
  return page;
}

export async function openConsole(hub: { url: string }, path = '/', secret = SECRETS.ops) {
  const page = await openPage(hub, path);
  await signIn(page, secret);
  await page.getByRole('button', { name: 'Sign out' }).waitFor();
  return page;
}

export const sees = (page: Page, text: string | RegExp) => page.getByText(text).first().waitFor();

export const press = (page: Page, name: string) => page.getByRole('button', { name, exact: true }).first().click();

export async function confirm(page: Page, question: string, verb: string) {
  await page.getByRole('dialog', { name: question }).getByRole('button', { name: verb, exact: true }).click();
}

/** Has axe check the page, light and dark. With POSTRIDER_SCREENSHOTS set to a folder, it saves both there. */
export async function inspect(page: Page, name: string) {
  const folder = process.env.POSTRIDER_SCREENSHOTS;
  for (const colorScheme of ['dark', 'light'] as const) {
    await page.emulateMedia({ colorScheme });
    const axe = new AxeBuilder({ page }).setLegacyMode();
    const { violations } = await (colorScheme === 'dark' ? axe.withRules('color-contrast') : axe).analyze();
    const faults = violations.map(({ id, nodes }) => `${name}, ${colorScheme}: ${id} at ${nodes[0].html}`);
    expect.soft(faults).toEqual([]);
    if (folder) await page.screenshot({ path: join(folder, `${name}-${colorScheme}.png`), fullPage: true });
  }
}
