import type { Config } from '../config/config.ts';
import { parseNotificationId, tagOf } from '../model/ids.ts';
import { Names } from '../model/names.ts';
import { Problem } from '../model/problem.ts';
import type { Reader } from '../sql/database.ts';
import { listOutboxes, type Outbox } from '../store/outboxes.ts';
import { type MessageFilter, MessageFinder, type MessageState } from './finder.ts';

/** Messages as an admin names them. */
export interface Selection {
  readonly ids?: readonly string[];
  readonly destination?: string;
  readonly record?: string;
  readonly code?: string;
}

export interface OutboxFilter {
  readonly outbox: Outbox;
  readonly filter: MessageFilter;
}

export function isBuiltIn(outbox: { readonly name: string }): boolean {
  return outbox.name.includes(':');
}

export function parseMessageId(id: string): { tag: string; seq: number } {
  const parsed = parseNotificationId(id);
  if (!parsed)
    throw new Problem(
      'invalid-request',
      `${JSON.stringify(id)} is not a message ID. One has 18 characters and starts 04l.`,
    );
  return parsed;
}

/** A destination's outbox, even if the destination has left the config. */
export async function findOutbox(reader: Reader, name: string): Promise<Outbox> {
  const outboxes = new Names(await listOutboxes(reader));
  const outbox = outboxes.get(name);
  if (!outbox)
    throw new Problem('unknown-destination', `There is no destination named ${name}. ${outboxes.hint(name)}`);
  return outbox;
}

export function finderFor(reader: Reader, outbox: Outbox, config: Config): MessageFinder {
  return new MessageFinder(reader, outbox, config.channels.get(outbox.channel)?.kind === 'object');
}

/** The outboxes that a selection reaches, each with its filter. Messages that are made later are no part of it. */
export async function resolveSelection(
  reader: Reader,
  { ids, destination, record, code }: Selection,
  states: readonly MessageState[],
): Promise<OutboxFilter[]> {
  const parsed = ids?.map(parseMessageId);
  const outboxes = destination === undefined ? await listOutboxes(reader) : [await findOutbox(reader, destination)];
  return outboxes.flatMap((outbox) => {
    const seqs = parsed?.filter(({ tag, seq }) => tag === tagOf(outbox.tag, seq)).map(({ seq }) => seq);
    // A built-in destination shows only when it is asked for, but a dead letter is never hidden.
    const shown =
      isBuiltIn(outbox) && destination === undefined && !ids ? states.filter((state) => state === 'dead') : states;
    if (seqs?.length === 0 || shown.length === 0) return [];
    return { outbox, filter: { states: shown, seqs, record, code, upTo: outbox.lastSeq } };
  });
}
