import type { z } from 'zod';
import type { Channel } from '../../model/channel.ts';
import { isLoopback } from '../../model/loopback.ts';
import type { Names } from '../../model/names.ts';
import type { Client, ListenSettings } from '../config.ts';
import type { Resolver } from '../resolver.ts';
import { flag, label, list, named, nonEmptyList, section, text } from '../settings.ts';
import { addressRange } from './listen.ts';

const SHORTEST_EXPOSED_SECRET = 16;

export const clientsSchema = named(
  label,
  section({
    secret: text
      .regex(/^[!-~]*$/, 'A secret travels in a header, so it has only ASCII characters and no spaces.')
      .describe('Its bearer token, OAuth secret and password. Beyond loopback, at least 16 characters.'),
    admin: flag.default(false).describe('May do everything.'),
    readOnly: flag.default(false).describe('May see all that an admin sees, and change nothing.'),
    allow: nonEmptyList(addressRange)
      .optional()
      .describe('The addresses and ranges from which it may call. By default, any.'),
    certificate: text.optional().describe('The name that its client certificate must have.'),
    publish: list(text).default([]).describe('The objects and events that it may publish.'),
    subscribe: list(text).default([]).describe('The objects and events that it may read and subscribe to.'),
  }),
);

export function resolveClients(
  raw: z.output<typeof clientsSchema>,
  channels: Names<Channel>,
  listen: ListenSettings,
  at: Resolver,
): Client[] {
  if (Object.keys(raw).length === 0) {
    at.mistake('Name at least one client with a secret, since there is no anonymous access.');
  }
  const exposed = !isLoopback(listen.host) || listen.proxies.length > 0;
  const holders = new Map<string, string>();
  return at.each(raw, (name, client, here) => {
    const twin = holders.get(client.secret);
    if (twin) here.at('secret').mistake(`${twin} has the same secret. Give each client its own.`);
    holders.set(client.secret, name);
    if (exposed && client.secret.length < SHORTEST_EXPOSED_SECRET) {
      here.at('secret').mistake(`Beyond loopback a secret needs at least ${SHORTEST_EXPOSED_SECRET} characters.`);
    }
    if (client.certificate && !listen.tls?.ca)
      here.at('certificate').mistake('Client certificates need listen.tls.ca.');
    if (client.readOnly && (client.admin || client.publish.length > 0))
      here.at('readOnly').mistake('A read-only client is no admin, and publishes nothing.');
    const rights = (right: 'publish' | 'subscribe'): Set<string> => {
      const granted = here.at(right).findAll(channels, client[right], 'object or event');
      return new Set(
        (client.admin || (client.readOnly && right === 'subscribe') ? channels.all : granted).map(
          (channel) => channel.name,
        ),
      );
    };
    return {
      ...client,
      name,
      publish: rights('publish'),
      subscribe: rights('subscribe'),
    };
  });
}
