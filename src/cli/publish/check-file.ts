import type { Channel } from '../../model/channel.ts';
import type { Change } from '../../model/event.ts';
import type { BlankingGuard } from './blanking-guard.ts';
import { EventIds } from './event-ids.ts';
import type { Input } from './input.ts';
import type { Matcher } from './matcher.ts';
import { readRows } from './read-rows.ts';
import { type ReadOptions, type RowError, UnreadableFile } from './row.ts';
import { RowChecker } from './row-checker.ts';
import type { Spool } from './spool.ts';

export interface CheckOptions extends ReadOptions {
  readonly change?: Change;
  readonly label?: string;
  readonly matcher?: Matcher;
  readonly guard?: BlankingGuard;
}

export interface ReadyEvent {
  readonly line: number;
  readonly json: string;
}

interface CheckedFile {
  readonly rows: number;
  readonly badRows: number;
  /** The first thousand or so. The file is good if there is none. */
  readonly errors: readonly RowError[];
  /** A good file's events, in runs, each with its event ID. */
  events(): AsyncGenerator<ReadyEvent[]>;
}

/** Reads the whole file into the spool. Nothing is sent before that, so a file with a bad row has no effect at all. */
export async function checkFile(
  input: Input,
  channel: Channel,
  options: CheckOptions,
  spool: Spool,
  onProgress: (rows: number) => void,
): Promise<CheckedFile> {
  const { matcher, guard } = options;
  const checker = new RowChecker(channel, options.change, (line, event) => guard?.add(line, event));
  const ids = new EventIds(channel, options.label);
  let rows = 0;
  try {
    for await (const run of readRows(input.name, input.bytes, channel, options)) {
      const entries: string[] = [];
      for (const row of matcher ? await matcher.match(run) : run) {
        const event = checker.check(row);
        if (!event || checker.badRows > 0) continue;
        const json = JSON.stringify(event);
        const eventId = event.eventId === undefined ? ids.add(json, event.id) : undefined;
        entries.push(`${row.line}${eventId ? withEventId(json, eventId) : json}`);
      }
      await Promise.all([spool.append(entries), guard?.askHub()]);
      rows += run.length;
      onProgress(rows);
    }
  } catch (error) {
    if (!(error instanceof UnreadableFile)) throw error;
    checker.errors.push({ line: error.line, message: error.message });
  }
  const prefix = ids.filePrefix(input.savedAt);
  return {
    rows,
    badRows: checker.badRows,
    errors: [...checker.errors, ...(guard?.errors() ?? [])],
    events: () => spooledEvents(spool, prefix),
  };
}

/** An entry is a line number and then an event, whose `eventId` comes first if it has one yet. */
async function* spooledEvents(spool: Spool, prefix: string): AsyncGenerator<ReadyEvent[]> {
  let count = 0;
  for await (const entries of spool.read()) {
    yield entries.map((entry) => {
      const json = entry.slice(entry.indexOf('{'));
      const line = Number.parseInt(entry, 10);
      return { line, json: json.startsWith('{"eventId"') ? json : withEventId(json, `${prefix}-${++count}`) };
    });
  }
}

function withEventId(json: string, eventId: string): string {
  return `{"eventId":"${eventId}",${json.slice(1)}`;
}
