import { z } from 'zod';
import type { Event } from '../model/event.ts';
import type { Param } from '../sql/sql.ts';

// docs/backup.md describes these lines. A release reads every earlier FORMAT.

export const FORMAT = 1;
export const MAGIC = 'postrider-backup';

const whole = z.int().nonnegative();

export const headerSchema = z.object({
  type: z.literal(MAGIC),
  format: whole,
  /** How many of the store's migrations had run. */
  store: whole.min(1),
  takenAt: z.iso.datetime(),
  /** No node ran while it was taken. */
  stopped: z.boolean(),
  /** The offsets that it holds of each channel's log. */
  logs: z.array(z.object({ channel: z.string(), start: whole, end: whole })),
});

export const partSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('events'), channel: z.string(), offset: whole, events: z.custom<Event[]>(Array.isArray) }),
  z.object({
    type: z.literal('rows'),
    table: z.string(),
    columns: z.array(z.string()).min(1),
    rows: z.custom<Param[][]>(Array.isArray),
  }),
]);

export type Header = z.output<typeof headerSchema>;
export type LogSpan = Header['logs'][number];
export type Part = z.output<typeof partSchema>;
export type EventsPart = Extract<Part, { type: 'events' }>;
export type RowsPart = Extract<Part, { type: 'rows' }>;

/** What a backup holds. */
export class Contents {
  readonly takenAt: string;
  readonly stopped: boolean;
  events = 0;
  readonly rows: Record<string, number> = {};

  constructor({ takenAt, stopped }: Header) {
    this.takenAt = takenAt;
    this.stopped = stopped;
  }

  add(part: Part): void {
    if (part.type === 'events') this.events += part.events.length;
    else this.rows[part.table] = (this.rows[part.table] ?? 0) + part.rows.length;
  }
}
