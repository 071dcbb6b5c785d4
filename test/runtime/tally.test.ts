import { expect, test } from 'vitest';
import { Tally } from '../../src/runtime/tally.ts';

test('a tally counts as a Map does, through its growth, and asking adds nothing', () => {
  const tally = new Tally();
  const counts = new Map<string, number>();
  const wrong: string[] = [];
  for (let step = 0; step < 300_000; step++) {
    const text = `order ${(step * step) % 200_003}`;
    const before = counts.get(text) ?? 0;
    counts.set(text, before + 1);
    if (tally.has(`no ${text}`) || tally.has(text) !== before > 0 || tally.add(text) !== before + 1) wrong.push(text);
  }
  expect([wrong, tally.size]).toEqual([[], counts.size]);
});
