import { PublishError } from './publish-error.ts';

/** Give a number that JavaScript would round as a bigint or as text. */
export type InputValue = string | number | bigint | boolean | Date | null | undefined;

export interface EventInput {
  /** `upsert` by default with an `id`, and `create` without. */
  readonly change?: 'create' | 'upsert' | 'update' | 'delete' | 'undelete' | 'snapshot';
  /** The record's ID. */
  readonly id?: string | number | bigint;
  /** The hub gives an event no second effect under the same ID. A random one is supplied if this is left out. */
  readonly eventId?: string;
  readonly version?: string | number | bigint | Date;
  readonly previous?: Readonly<Record<string, InputValue>>;
  readonly fields?: Readonly<Record<string, InputValue>>;
}

/** Proof that the hub has stored an event. */
export interface Receipt {
  readonly eventId: string;
  /** The record's ID. */
  readonly id: string;
  readonly replayId: number;
}

/** Throws a `PublishError` for a value that JSON would turn into null. */
export function eventJson(event: EventInput, eventId: string): string {
  let hasBigint = false;
  for (const members of [event, event.fields, event.previous]) {
    for (const name in members) {
      const value: unknown = members[name as keyof typeof members];
      hasBigint ||= typeof value === 'bigint';
      if ((typeof value === 'number' || value instanceof Date) && !Number.isFinite(Number(value))) {
        throw new PublishError('invalid-events', `${name} is ${value}, which cannot be published.`, eventId, name);
      }
    }
  }
  return JSON.stringify({ ...event, eventId }, hasBigint ? bigintAsText : undefined);
}

function bigintAsText(_name: string, value: unknown): unknown {
  return typeof value === 'bigint' ? String(value) : value;
}
