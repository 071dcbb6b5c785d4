import { expect, test } from 'vitest';
import { violations } from '../checker/checker.ts';
import type { Sabotage } from './simulated-disk.ts';
import { Simulation } from './simulation.ts';

/** SEEDS=7 repeats one seed, and SEEDS=1-5000 runs a range. */
const [first, last = first] = (process.env.SEEDS ?? '1-200').split('-').map(Number);

test('the promises hold through outages, nacks, lost replies, duplicates, deletes, admins, reloads and crashes', {
  timeout: 3_600_000,
}, async () => {
  for (let seed = first; seed <= last; seed++) {
    const simulation = new Simulation(seed);
    const history = await simulation.run().catch((cause) => Promise.reject(new Error(`seed ${seed}`, { cause })));
    expect([...simulation.errors, ...violations(history)], `seed ${seed}`).toEqual([]);
  }
});

const rewrite =
  (pattern: RegExp, replacement: string): Sabotage =>
  (step) =>
    'text' in step ? { ...step, text: step.text.replace(pattern, replacement) } : step;

const dropInserts =
  (table: string): Sabotage =>
  (step) =>
    'into' in step && step.into.table === table ? { ...step, values: [] } : step;

test.each<[string, string, Sabotage]>([
  ['forgets what was in flight', 'lost', rewrite(/open = \?/, "open = coalesce('[]', ?)")],
  [
    'does not look for earlier messages of a record',
    'out-of-order',
    rewrite(/(AS blocker\s+FROM .* WHERE) /s, '$1 0 AND '),
  ],
  [
    'makes a new tag at each start',
    'changed-id',
    rewrite(/(INSERT INTO outboxes.*)DO NOTHING/s, '$1 DO UPDATE SET tag = excluded.tag'),
  ],
  ['does not keep its key index', 'duplicate', dropInserts('key_owners')],
  ['does not resolve findings', 'duplicate', rewrite(/open_as = NULL, resolved_at = \?/, 'found_at = ?')],
  ['never retries', 'not-drained', rewrite(/AND due <= \?/, 'AND due <= 0 * ?')],
])('a hub that %s is caught: %s', async (_, kind, sabotage) => {
  const caught = new Set<string>();
  for (let seed = 1; seed <= 200 && !caught.has(kind); seed++) {
    for (const violation of violations(await new Simulation(seed, sabotage).run())) caught.add(violation.kind);
  }
  expect(caught).toContain(kind);
});
