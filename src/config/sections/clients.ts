import type { z } from 'zod';
import type { Channel } from '../../model/channel.ts';
import type { Names } from '../../model/names.ts';
import type { Client } from '../config.ts';
import type { Resolver } from '../resolver.ts';
import { flag, label, list, named, section, text } from '../settings.ts';

const SHORTEST_EXPOSED_SECRET = 16;

export const clientsSchema = named(
  label,
  section({
    secret: text.regex(/^[!-~]*$/, 'A secret travels in a header, so it has only ASCII characters and no spaces.'),
    admin: flag.default(false),
    publish: list(text).default([]),
    subscribe: list(text).default([]),
  }),
);

/** `exposed` says that the hub listens beyond loopback, where a short secret could be guessed. */
export function resolveClients(
  raw: z.output<typeof clientsSchema>,
  channels: Names<Channel>,
  exposed: boolean,
  at: Resolver,
): Client[] {
  if (Object.keys(raw).length === 0) {
    at.mistake('Name at least one client with a secret, since there is no anonymous access.');
  }
  const holders = new Map<string, string>();
  return at.each(raw, (name, client, here) => {
    const twin = holders.get(client.secret);
    if (twin) here.at('secret').mistake(`${twin} has the same secret. Give each client its own.`);
    holders.set(client.secret, name);
    if (exposed && client.secret.length < SHORTEST_EXPOSED_SECRET) {
      here.at('secret').mistake(`Beyond loopback a secret needs at least ${SHORTEST_EXPOSED_SECRET} characters.`);
    }
    const rights = (right: 'publish' | 'subscribe'): Set<string> => {
      const granted = here.at(right).findAll(channels, client[right], 'object or event');
      return new Set((client.admin ? channels.all : granted).map((channel) => channel.name));
    };
    return {
      name,
      secret: client.secret,
      admin: client.admin,
      publish: rights('publish'),
      subscribe: rights('subscribe'),
    };
  });
}
