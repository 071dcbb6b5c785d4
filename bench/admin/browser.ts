import { launchChromium } from '../../test/services/chromium.ts';
import { SECRET } from '../publisher.ts';
import type { Stage } from './stage.ts';

/** Each screen of the console in Chromium, from asking for its URL until it shows a text that needs its data. */
export async function browser(stage: Stage): Promise<void> {
  await stage.startHub();
  const { rows } = stage.setting;
  const [{ id = '', record = '' } = {}] = (await stage.hub.call('listMessages', { limit: 1 })).messages;
  const screens: [title: string, path: string, text: string][] = [
    ['overview', '/', `has dead letters: ${rows}`],
    ['messages', '/messages', `${rows.toLocaleString('en-US')} dead messages`],
    ['a message', `/messages/${id}`, record],
    ['find a record', `/records?record=${record}`, id],
    ['destinations', '/destinations', 'Download WSDL'],
    ['unicity', '/unicity', 'No duplicates'],
    ['events', '/events', 'Closed Won'],
    ['sources', '/sources', 'No sources'],
    ['admin actions', '/actions', 'crm'],
  ];
  const chromium = await launchChromium();
  try {
    // The content policy would forbid the script that watches for the text at every frame.
    const page = await chromium.newPage({ baseURL: stage.hub.url, locale: 'en-US', bypassCSP: true });
    await page.goto('/');
    await page.getByLabel('Secret').fill(SECRET);
    await page.keyboard.press('Enter');
    await page.getByRole('button', { name: 'Sign out' }).waitFor();
    for (const [title, path, text] of screens) {
      const show = async (): Promise<void> => {
        await page.goto(path);
        await page.waitForFunction(`document.querySelector('main')?.textContent.includes(${JSON.stringify(text)})`);
      };
      await stage.time(`the console: ${title}`, show, 5);
    }
  } finally {
    await chromium.close();
  }
}
