import { expect, test } from 'vitest';
import { migrate } from '../../src/sql/migrate.ts';
import { SqliteDatabase } from '../../src/sql/sqlite-database.ts';
import { STORE_MIGRATIONS } from '../../src/store/schema.ts';
import { Life, SimulatedDisk } from './simulated-disk.ts';
import { Simulation } from './simulation.ts';

const RARE = [
  /first_failed IS NULL/,
  /SET state = 'pending', failures/,
  /SET state = 'pending', code/,
  /due \+ 0 > \?/,
  /'discarded'/,
];

/** The statements on messages that simulations run, with parameters, once the rare ones are among them. */
async function statements() {
  const seen = new Map<string, readonly unknown[]>();
  for (let seed = 1; !RARE.every((rare) => [...seen.keys()].some((text) => rare.test(text))); seed++) {
    expect(seed).toBeLessThan(200);
    await new Simulation(seed, (step) => {
      if ('text' in step && /(FROM|UPDATE|JOIN) (parked|message_pages|attempts)/.test(step.text))
        seen.set(step.text, step.params);
      return step;
    }).run();
  }
  return seen;
}

test("no statement walks all of an outbox's messages, or all that are due", { timeout: 600_000 }, async () => {
  const disk = new SimulatedDisk();
  const link = disk.open(new Life());
  await migrate(new SqliteDatabase(link), STORE_MIGRATIONS, 'store');
  const walks: string[] = [];
  for (const [text, params] of await statements()) {
    const [plan] = await link.execute([{ text: `EXPLAIN QUERY PLAN ${text}`, params }]);
    for (const { detail } of plan as { detail: string }[]) {
      // SQLite shows `due IS NOT NULL` as `due>?`.
      const allDue = detail.includes('due>?)') && !text.includes('due > ?');
      if (allDue || /^SCAN (parked|lane|message_pages|attempts)|\(outbox=\?\)/.test(detail))
        walks.push(`${detail}: ${text}`);
    }
  }
  disk.close();
  expect(walks).toEqual([]);
});
