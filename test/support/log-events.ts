import type { ChannelLog, LogEntry } from '../../src/log/event-log.ts';
import type { Event } from '../../src/model/event.ts';

export const TIME = Date.UTC(2026, 0, 1);
export const NO_LIMIT = { events: 1_000_000, bytes: 1024 ** 3 };

/** An event as the log keeps it, known by its `eventId`. */
export function logEvent(eventId: string, rest: Partial<Event> = {}): Event {
  const fields = { Name: eventId };
  return {
    v: 1,
    eventId,
    id: `record-${eventId}`,
    change: 'upsert',
    fields,
    time: TIME,
    origin: { by: 'client:crm' },
    ...rest,
  };
}

export function logEvents(name: string, count: number, rest: Partial<Event> = {}): Event[] {
  return Array.from({ length: count }, (_, index) => logEvent(`${name}${index}`, rest));
}

export async function readAll(log: ChannelLog, limit = NO_LIMIT): Promise<LogEntry[]> {
  let entries: LogEntry[] = [];
  for (let offset = (await log.bounds()).start; ; ) {
    const page = await log.read(offset, limit);
    if (page.length === 0) return entries;
    entries = entries.concat(page);
    offset += page.length;
  }
}

export async function storedIds(log: ChannelLog): Promise<(string | undefined)[]> {
  return (await readAll(log)).map((entry) => entry.event?.eventId);
}
