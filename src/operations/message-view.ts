import { z } from 'zod';
import type { Config } from '../config/config.ts';
import { MESSAGE_STATES, type MessageFinder, publicState } from '../messages/finder.ts';
import { fieldsJson } from '../model/channel.ts';
import { notificationId } from '../model/ids.ts';
import type { Message } from '../model/message.ts';
import { unique } from '../runtime/collections.ts';
import type { Reader } from '../sql/database.ts';
import { laneStarts } from '../store/lanes.ts';
import { activeTime, type Outbox } from '../store/outboxes.ts';
import { hasEnded, type Parked } from '../store/parked.ts';
import { isoTime, timestamp } from './operation.ts';

export const messageSchema = z.object({
  id: z.string(),
  destination: z.string(),
  record: z.string(),
  state: z.enum(MESSAGE_STATES),
  attempts: z.int(),
  nextAttemptAt: timestamp.nullable(),
  reason: z.string().nullable(),
  code: z.string().nullable().describe('The kind of failure or hold'),
  waitsFor: z.string().nullable().describe("The record's earlier message, if that must go first"),
  deadline: timestamp.nullable().describe('A try that fails from then on makes it a dead letter'),
  replayId: z.int(),
  change: z.string(),
  createdAt: timestamp,
});

export type MessageView = z.output<typeof messageSchema>;

/** A message's values as a JSON object. */
export function valuesJson(config: Config, outbox: Outbox, { fields }: Message): string {
  const destination = config.destinations.get(outbox.name);
  const channel = destination?.type === 'rule-event' ? destination.event : config.channels.get(outbox.channel);
  return channel ? fieldsJson(channel, fields) : JSON.stringify(fields);
}

/** Why nothing at all is being sent to a destination, if nothing is. */
function standstill(outbox: Outbox, config: Config): string | null {
  if (!config.destinations.get(outbox.name)) return `${outbox.name} is no longer in the config.`;
  if (outbox.pausedAt !== null) return `${outbox.name} is paused.`;
  return outbox.downSince === null ? null : `${outbox.name} is down. ${outbox.errorReason}`;
}

export async function viewMessages(
  reader: Reader,
  { outbox }: MessageFinder,
  rows: readonly Parked[],
  config: Config,
  now: number,
): Promise<MessageView[]> {
  // A dead letter waits for an admin, not for another message.
  const mayWait = (state: Parked['state']): boolean => state !== 'dead' && !hasEnded(state);
  const waiting = rows.filter((row) => mayWait(row.state)).map((row) => row.message.record);
  const lanes = await laneStarts(reader, outbox.id, unique(waiting));
  const stopped = standstill(outbox, config);
  const deadline = config.destinations.get(outbox.name)?.retry.deadline;

  return rows.map(({ message, state, attempts, due, firstFailed, code, reason }): MessageView => {
    const lane = lanes.get(message.record);
    const earlier = state === 'behind' ? lane?.blocker : lane?.first;
    const waitsFor = earlier && earlier < message.seq && mayWait(state) ? notificationId(outbox.tag, earlier) : null;
    const pending = state === 'pending';
    const behind =
      waitsFor &&
      `It waits for ${waitsFor}, an earlier message of its record${state === 'behind' ? ' that is dead or held' : ''}.`;
    const scheduled = pending && !waitsFor && outbox.pausedAt === null && (due !== null || !stopped);
    return {
      id: notificationId(outbox.tag, message.seq),
      destination: outbox.name,
      record: message.record,
      state: publicState(state),
      attempts,
      nextAttemptAt: scheduled ? isoTime(due || now) : null,
      reason: reason ?? behind ?? (pending ? stopped : null),
      code,
      waitsFor,
      deadline:
        pending && firstFailed !== null && deadline
          ? isoTime(firstFailed + deadline + now - activeTime(outbox, now))
          : null,
      replayId: message.replayId,
      change: message.change,
      createdAt: isoTime(message.time),
    };
  });
}

/** It holds only a few of their values at a time. */
export async function viewSeqs(
  reader: Reader,
  finder: MessageFinder,
  seqs: readonly number[],
  config: Config,
  now: number,
): Promise<MessageView[]> {
  const views: MessageView[] = [];
  for (const run of await finder.runsOf(seqs)) {
    views.push(...(await viewMessages(reader, finder, await finder.load(run), config, now)));
  }
  return views;
}
