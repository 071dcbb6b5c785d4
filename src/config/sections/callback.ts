import type { z } from 'zod';
import type { Channel } from '../../model/channel.ts';
import { DAY, type Milliseconds } from '../../model/duration.ts';
import { isLoopback } from '../../model/loopback.ts';
import { Names } from '../../model/names.ts';
import type { Client } from '../config.ts';
import type { Destination } from '../destination.ts';
import type { Resolver } from '../resolver.ts';
import { duration, list, section, text } from '../settings.ts';
import { channelsOfKind } from './channels.ts';

export const callbackSchema = section({
  read: list(text).default([]).describe('The objects that the listener may read.'),
  write: list(text).default([]).describe('The objects that it may create, change and delete.'),
  client: text.optional().describe('The client as which it logs in, if it does not use the SessionId.'),
  validFor: duration(7 * DAY)
    .prefault('2h')
    .describe('How long a SessionId is good after the send.'),
});

/** What a destination's listener may do when it calls back. */
export interface Callback {
  /** The names of objects. */
  readonly read: ReadonlySet<string>;
  readonly write: ReadonlySet<string>;
  /** The client as which the listener logs in, if it does. */
  readonly client?: string;
  /** How long a `SessionId` is good after its message was sent. */
  readonly validFor: Milliseconds;
}

/** Whether a token that travels to this URL stays off the open network. */
export function mayCarrySession(url: string): boolean {
  const { protocol, hostname } = new URL(url);
  return protocol === 'https:' || isLoopback(hostname);
}

const OR_LOG_IN = 'or name the client as which the listener logs in, and none will be sent';

export function resolveCallback(
  raw: z.output<typeof callbackSchema>,
  { channels, clients, url }: { channels: Names<Channel>; clients: readonly Client[]; url: string },
  at: Resolver,
): Callback {
  const objects = channelsOfKind(channels, 'object');
  const granted = (right: 'read' | 'write'): Set<string> => {
    const found = at.at(right).findAll(objects, raw[right], 'object');
    return new Set(found.map(({ name }) => name));
  };
  if (raw.read.length + raw.write.length === 0) at.mistake('Name the objects that the listener may read or write.');
  if (!raw.client && !mayCarrySession(url)) {
    at.mistake(`A SessionId is never sent over plain HTTP beyond loopback. Use an https:// url, ${OR_LOG_IN}.`);
  }
  const client = raw.client && at.at('client').find(new Names(clients), raw.client, 'client')?.name;
  return { read: granted('read'), write: granted('write'), client, validFor: raw.validFor };
}

/** The checks that need more than a callback's own settings. `at` is the section of destinations. */
export function checkCallbacks(destinations: readonly Destination[], publicUrl: string, at: Resolver): void {
  const writers = new Map<string, string>();
  for (const destination of destinations) {
    if (destination.type !== 'outbound-message' || !destination.callback) continue;
    const { name, channel, idField, callback } = destination;
    const here = at.at(name, 'callback');
    if (!callback.client && !mayCarrySession(publicUrl)) {
      here.mistake(
        `The listener would bring its SessionId to ${new URL(publicUrl).origin} over plain HTTP. Set an https:// publicUrl, ${OR_LOG_IN}.`,
      );
    }
    if (idField && (callback.read.has(channel.name) || callback.write.has(channel.name))) {
      here.mistake(
        `With idField, a message does not carry the ID under which a callback finds its ${channel.name}. Remove idField, and publish each record under the ID that the listener knows.`,
      );
    }
    for (const object of callback.client ? callback.write : []) {
      const twin = writers.get(`${callback.client} ${object}`);
      writers.set(`${callback.client} ${object}`, name);
      if (!twin) continue;
      here.mistake(
        `${callback.client} writes ${object} for ${twin} too, so the hub could not tell which to spare the echo. Give each destination its own client.`,
      );
    }
  }
}
