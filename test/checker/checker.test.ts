import { expect, test } from 'vitest';
import { type History, repeats, violations } from './checker.ts';

const sound = (): History => ({
  published: [
    { record: 'a', n: 1, replayId: 1, key: 'X' },
    { record: 'a', n: 2, replayId: 2, key: 'X' },
    { record: 'b', n: 1, replayId: 4, key: 'X' },
  ],
  seen: [
    { record: 'a', n: 1, id: 'A1', acknowledged: true },
    { record: 'a', n: 1, id: 'A1', acknowledged: true },
    { record: 'a', n: 2, id: 'A2', acknowledged: true },
  ],
  undelivered: [{ record: 'b', n: 1, id: 'B1', state: 'held' }],
  findings: [{ value: 'X', rows: 2 }],
});

test('a sound history passes, with its repeats counted', () => {
  expect(violations(sound())).toEqual([]);
  expect(repeats(sound())).toBe(1);
});

test.each<[string, string, (history: History) => unknown]>([
  ['an event that nobody saw', 'lost', ({ seen }) => seen.pop()],
  ['an event that was never acknowledged', 'lost', ({ seen }) => Object.assign(seen[2], { acknowledged: false })],
  [
    "a record's last values superseded by nothing",
    'lost',
    ({ undelivered }) => Object.assign(undelivered[0], { state: 'superseded' }),
  ],
  ['an older message after a newer', 'out-of-order', ({ seen }) => seen.push(seen[0])],
  ['a retry under another ID', 'changed-id', ({ seen }) => Object.assign(seen[1], { id: 'other' })],
  ['one ID for two messages', 'reused-id', ({ seen }) => Object.assign(seen[2], { id: 'A1' })],
  ['a replay ID that fell', 'replay-id', ({ published }) => Object.assign(published[2], { replayId: 1 })],
  ['a replay ID that was reused', 'replay-id', ({ published }) => Object.assign(published[2], { replayId: 2 })],
  ['a missed duplicate', 'duplicate', ({ findings }) => findings.pop()],
  ['a false duplicate', 'duplicate', ({ findings }) => findings.push({ value: 'Y', rows: 2 })],
  [
    'a message that is still waiting',
    'not-drained',
    ({ undelivered }) => Object.assign(undelivered[0], { state: 'pending' }),
  ],
])('it catches %s', (_, kind, spoil) => {
  const history = sound();
  spoil(history);
  expect(violations(history).map((violation) => violation.kind)).toEqual([kind]);
});
