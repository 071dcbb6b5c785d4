import { number } from '../model/counts.ts';
import { Problem } from '../model/problem.ts';
import type { OutboxFilter } from './selection.ts';

/** How many of a destination's messages a list counted, when its newest had the seq `upTo`. */
export interface Counted {
  readonly destination: string;
  readonly upTo: number;
  readonly count: number;
}

export interface Allowance extends OutboxFilter {
  /** How many messages an action may change. */
  readonly most: number;
}

/** Narrows an action to what the admin saw counted. The counts of several lists, as of one for each state, add up. */
export function allowances(reached: readonly OutboxFilter[], confirmed?: readonly Counted[]): Allowance[] {
  return reached.flatMap(({ outbox, filter }) => {
    if (!confirmed) return { outbox, filter, most: Number.POSITIVE_INFINITY };
    const own = confirmed.filter(({ destination }) => destination === outbox.name);
    const upTo = Math.min(filter.upTo ?? outbox.lastSeq, Math.max(0, ...own.map((counted) => counted.upTo)));
    const most = own.reduce((sum, { count }) => sum + count, 0);
    return most > 0 ? { outbox, filter: { ...filter, upTo }, most } : [];
  });
}

export function moreThanConfirmed({ outbox, most }: Allowance, found: number): Problem {
  return new Problem(
    'wrong-state',
    `${number(found)} messages to ${outbox.name} match by now, not the ${number(most)} that you confirmed, so nothing ` +
      'was changed. Confirm again, or pause the destination first.',
  );
}
