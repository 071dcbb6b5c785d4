import { statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openInbox } from '../../src/client/index.ts';
import { scratchFolder } from '../support/configs.ts';

const message = (id, rest = {}) => ({ id, source: 'hub', object: 'Opportunity', recordId: 'r1', fields: {}, ...rest });
const newFile = () => join(scratchFolder(), 'queue', 'inbox.db');

async function open(file, options = {}) {
  const handled = [];
  const dropped = [];
  const inbox = await openInbox({
    file,
    handle: ({ id }) => handled.push(id),
    onDrop: ({ id }, why) => dropped.push(`${id} ${why}`),
    ...options,
  });
  onTestFinished(() => inbox.close());
  return { inbox, handled, dropped };
}

test('messages are handed over one at a time, in order', async () => {
  const steps = [];
  const handle = async ({ id }) => {
    steps.push(`start ${id}`);
    if (id === 'a') inbox.add([message('c')]);
    await new Promise(setImmediate);
    steps.push(`end ${id}`);
  };
  const { inbox } = await open(newFile(), { handle });
  inbox.add([message('a'), message('b')]);
  await inbox.drained();
  expect(steps).toEqual(['start a', 'end a', 'start b', 'end b', 'start c', 'end c']);
});

test('repeats and older messages of a record are dropped, also after a restart', async () => {
  const file = newFile();
  const first = await open(file);
  first.inbox.add([message('a', { replayId: 5 }), message('a', { replayId: 5 })]);
  await first.inbox.drained();
  await first.inbox.close();

  const second = await open(file);
  second.inbox.add([
    message('a', { replayId: 5 }),
    message('older', { replayId: 4 }),
    message('same event', { replayId: 5 }),
    message('other record', { replayId: 1, recordId: 'r2' }),
    message('a', { replayId: 1, source: 'other hub' }),
    message('no replay ID'),
    message('platform event', { replayId: 1, object: 'Order_Event__e' }),
  ]);
  await second.inbox.drained();
  expect([first.handled, first.dropped]).toEqual([['a'], ['a repeat']]);
  expect(second.dropped).toEqual(['a repeat', 'older older']);
  expect(second.handled).toEqual(['same event', 'other record', 'a', 'no replay ID', 'platform event']);
});

test('a message whose handler throws is tried again, and later ones wait', async () => {
  const handle = vi.fn().mockRejectedValueOnce(new Error('busy'));
  const onError = vi.fn();
  const { inbox } = await open(newFile(), { handle, onError });
  inbox.add([message('a'), message('b')]);
  await inbox.drained();
  expect(handle.mock.calls.map(([{ id }]) => id)).toEqual(['a', 'a', 'b']);
  expect(onError.mock.calls).toEqual([[new Error('busy'), message('a')]]);
});

test('what was not handled at closing is handed over at the next opening', async () => {
  const file = newFile();
  const onError = vi.fn();
  const first = await open(file, { handle: () => Promise.reject(new Error('down')), onError });
  first.inbox.add([message('a'), message('b')]);
  await vi.waitUntil(() => onError.mock.calls.length > 0);
  await first.inbox.close();

  const second = await open(file);
  await second.inbox.drained();
  expect(second.handled).toEqual(['a', 'b']);
});

test('IDs are forgotten after rememberFor', async () => {
  const { inbox, handled } = await open(newFile(), { rememberFor: 1000 });
  const now = vi.spyOn(Date, 'now');
  onTestFinished(() => now.mockRestore());
  for (const time of [0, 1000, 1001]) {
    now.mockReturnValue(time);
    inbox.add([message('a', { replayId: 9999 - time })]);
  }
  await inbox.drained();
  expect(handled).toEqual(['a', 'a']);
});

test('the file is private, and cannot be opened twice', async () => {
  const file = newFile();
  await open(file);
  expect(statSync(file).mode & 0o077).toBe(0);
  await expect(open(file)).rejects.toThrow('open elsewhere');
});
