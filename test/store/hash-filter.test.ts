import { expect, test } from 'vitest';
import { hash52 } from '../../src/model/hash.ts';
import { HashFilter } from '../../src/store/hash-filter.ts';

const hashes = (prefix: string) => Array.from({ length: 500_000 }, (_, n) => hash52(`${prefix}${n}`));

test('the filter knows every hash that it was given, and few others, nor those of another index', () => {
  const filter = new HashFilter();
  const [given, others] = [hashes('a'), hashes('b')];
  for (const hash of given) filter.add(hash, -7);

  expect(given.every((hash) => filter.mayHave(hash, -7))).toBe(true);
  expect(others.filter((hash) => filter.mayHave(hash, -7)).length).toBeLessThan(500);
  expect(given.filter((hash) => filter.mayHave(hash, 12345)).length).toBeLessThan(500);
});
