import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { type ChannelLog, type EventLog, OffsetOutOfRange } from '../../src/log/event-log.ts';
import { openKafkaLog } from '../../src/log/kafka/kafka-log.ts';
import { openSqliteLog } from '../../src/log/sqlite-log.ts';
import { DAY } from '../../src/model/duration.ts';
import { MAX_EVENT_BYTES } from '../../src/model/event.ts';
import { isClusterRun, kafkaSettings } from '../support/backend.ts';
import { logEvent, logEvents, NO_LIMIT, readAll, storedIds, TIME } from '../support/log-events.ts';

let dataDir: string;
let openLog: () => Promise<EventLog>;
let log: EventLog;
let orders: ChannelLog;

beforeEach(async () => {
  dataDir = await mkdtemp(join(tmpdir(), 'postrider-log-'));
  const kafka = isClusterRun && kafkaSettings();
  openLog = () => (kafka ? openKafkaLog(kafka) : openSqliteLog(dataDir));
  log = await openLog();
  orders = await log.open('Order');
});

afterEach(async () => {
  await log.close();
  await rm(dataDir, { recursive: true });
});

async function restart() {
  await log.close();
  log = await openLog();
  orders = await log.open('Order');
}

const range = (from, to) => Array.from({ length: to - from }, (_, index) => from + index);
const offsetsOf = (entries) => entries.map((entry) => entry.offset);
const at = (...times) => times.map((time) => logEvent(`at${time}`, { time: TIME + time }));

describe('appending', () => {
  test('a new log is empty', async () => {
    expect(await orders.bounds()).toEqual({ start: 0, end: 0 });
    expect(await orders.read(0, NO_LIMIT)).toEqual([]);
    expect(await orders.offsetAt(TIME)).toBe(0);
  });

  test('offsets count up from 0 across appends', async () => {
    expect(await orders.append(logEvents('a', 3))).toEqual([0, 1, 2]);
    expect(await orders.append([])).toEqual([]);
    expect(await orders.append(logEvents('b', 2))).toEqual([3, 4]);
    expect(await orders.bounds()).toEqual({ start: 0, end: 5 });
  });

  test('equal appends are each stored', async () => {
    await orders.append(logEvents('a', 2));
    await orders.append(logEvents('a', 2));
    expect(await storedIds(orders)).toEqual(['a0', 'a1', 'a0', 'a1']);
  });

  test('every part of an event comes back exactly', async () => {
    const event = logEvent('ü😀', {
      repeatable: true,
      change: 'update',
      fields: { Text: 'a\r\n\0<b>&"😀\\ \ud800', Long: '9223372036854775807', Amount: 0.1, Won: false, None: null },
      previous: { Amount: -1e21 },
      version: '12345678901234567890',
      origin: { by: 'rule:won', applies: 7 },
    });
    await orders.append([event]);
    expect(await orders.read(0, NO_LIMIT)).toEqual([{ offset: 0, event }]);
  });

  test('one append takes 20 events of the largest size', async () => {
    const events = logEvents('big', 20, { fields: { Text: 'x'.repeat(MAX_EVENT_BYTES) } });
    expect(await orders.append(events)).toEqual(range(0, 20));
    const entries = await readAll(orders, { events: 100, bytes: 4 * MAX_EVENT_BYTES });
    expect(entries.map((entry) => entry.event)).toEqual(events);
  });

  test('one append takes 50,000 events, in order', async () => {
    const events = logEvents('e', 50_000);
    expect(await orders.append(events)).toEqual(range(0, 50_000));
    expect(await storedIds(orders)).toEqual(events.map((event) => event.eventId));
  });

  test('channels are apart, also when written at once', async () => {
    const channels = await Promise.all(range(0, 6).map((index) => log.open(`Event_${index}__e`)));
    await Promise.all(channels.map((channel, index) => channel.append([logEvent(`in${index}`)])));
    expect(await Promise.all(channels.map(storedIds))).toEqual(range(0, 6).map((index) => [`in${index}`]));
    expect(await orders.bounds()).toEqual({ start: 0, end: 0 });
  });

  test('events and offsets outlast a restart', async () => {
    await orders.append(logEvents('a', 2));
    await restart();
    expect(await orders.append(logEvents('b', 2))).toEqual([2, 3]);
    expect(await storedIds(orders)).toEqual(['a0', 'a1', 'b0', 'b1']);
  });

  test('a closed log refuses', async () => {
    const closed = orders;
    await restart();
    await expect(closed.append(logEvents('a', 1))).rejects.toThrow();
    expect(await storedIds(orders)).toEqual([]);
  });
});

describe('reading', () => {
  test('a read gives exactly the events asked for, wherever the appends began', async () => {
    for (const count of [1, 2500, 3, 1, 700, 1200]) await orders.append(logEvents('e', count));
    const { end } = await orders.bounds();
    const reads = fc.asyncProperty(fc.nat(end), fc.integer({ min: 1, max: 3000 }), async (offset, events) => {
      const entries = await orders.read(offset, { ...NO_LIMIT, events });
      expect(offsetsOf(entries)).toEqual(range(offset, Math.min(offset + events, end)));
    });
    await fc.assert(reads, { seed: 1, numRuns: 40 });
  });

  test('a read is full even when events are far larger than before', async () => {
    await orders.append(logEvents('small', 5));
    await readAll(orders);
    for (const event of logEvents('large', 6, { fields: { Text: 'x'.repeat(50_000) } })) await orders.append([event]);
    expect(offsetsOf(await orders.read(3, { ...NO_LIMIT, events: 7 }))).toEqual(range(3, 10));
  });

  test('the byte limit is passed by one append at most, and lets one event through', async () => {
    for (const event of logEvents('e', 10, { fields: { Text: 'x'.repeat(10_000) } })) await orders.append([event]);
    expect(offsetsOf(await orders.read(2, { events: 100, bytes: 25_000 }))).toEqual([2, 3, 4]);
    expect(offsetsOf(await orders.read(2, { events: 100, bytes: 1 }))).toEqual([2]);
  });

  test('the end is empty, and outside the bounds is out of range', async () => {
    await orders.append(logEvents('a', 3));
    expect(await orders.read(3, NO_LIMIT)).toEqual([]);
    await expect(orders.read(4, NO_LIMIT)).rejects.toThrow(OffsetOutOfRange);
    await expect(orders.read(-1, NO_LIMIT)).rejects.toThrow(OffsetOutOfRange);
  });

  test('an acknowledged event can be read at once', async () => {
    for (const event of logEvents('e', 30)) {
      const [offset] = await orders.append([event]);
      expect(await orders.read(offset, NO_LIMIT)).toEqual([{ offset, event }]);
    }
  });
});

describe('finding a time', () => {
  test('it gives the first event that is not older, or the end', async () => {
    await orders.append(at(10, 20, 20));
    await orders.append(at(30));
    const offsets = await Promise.all([-TIME, 10, 11, 20, 30, 31].map((time) => orders.offsetAt(TIME + time)));
    expect(offsets).toEqual([0, 0, 1, 1, 3, 4]);
  });

  test('it never passes a newer event when the clock has jumped', async () => {
    await orders.append(at(10, 9000 * DAY, -400 * DAY));
    await orders.append(at(20));
    expect(await orders.offsetAt(TIME + 15)).toBe(1);
  });

  test('it gives the start when the time has been trimmed', async () => {
    for (const day of [0, 2, 4]) await orders.append(at(day * DAY, day * DAY + 1));
    await orders.trim(3);
    expect(await orders.offsetAt(TIME)).toBe(3);
  });
});

describe('trimming', () => {
  test('it moves the start to the very offset, and never back', async () => {
    await orders.append(logEvents('a', 5));
    await orders.trim(3);
    await orders.trim(1);
    expect(await orders.bounds()).toEqual({ start: 3, end: 5 });
    expect(await storedIds(orders)).toEqual(['a3', 'a4']);
    await expect(orders.read(2, NO_LIMIT)).rejects.toThrow(OffsetOutOfRange);
  });

  test('it stops at the end, and offsets go on from there', async () => {
    await orders.append(logEvents('a', 3));
    await orders.trim(100);
    expect(await orders.bounds()).toEqual({ start: 3, end: 3 });
    expect(await orders.offsetAt(0)).toBe(3);
    expect(await orders.append(logEvents('b', 1))).toEqual([3]);
  });

  test('a log that was trimmed empty keeps its place over a restart', async () => {
    await orders.append(logEvents('a', 3));
    await orders.trim(3);
    await restart();
    expect(await orders.read(3, NO_LIMIT)).toEqual([]);
    expect(await orders.append(logEvents('b', 1))).toEqual([3]);
  });
});
