import type { Client, Config } from '../config/config.ts';
import type { Postbox } from '../delivery/outbox-writer.ts';
import { Problem } from '../model/problem.ts';
import type { Clock } from '../runtime/clock.ts';
import type { Supervisor } from '../runtime/supervisor.ts';
import type { Database } from '../sql/database.ts';
import type { Stream } from '../subscriber/stream.ts';

/** A running hub, as its faces see it. */
export interface Services {
  readonly config: Config;
  readonly db: Database;
  readonly clock: Clock;
  readonly postbox: Postbox;
  readonly supervisor: Supervisor;
  /** By the channel's declared name. */
  readonly streams: ReadonlyMap<string, Stream>;
}

export function streamNamed({ config, streams }: Services, name: string): Stream {
  const stream = streams.get(config.channels.get(name)?.name ?? '');
  if (!stream)
    throw new Problem('unknown-channel', `There is no object or event named ${name}. ${config.channels.hint(name)}`);
  return stream;
}

/** Throws unless the client has one of the rights on the channel. */
export function requireRight(client: Client, channel: string, ...rights: ('publish' | 'subscribe')[]): void {
  if (rights.some((right) => client[right].has(channel))) return;
  const fix = `Add it to clients.${client.name}.${rights[0]} in the config.`;
  throw new Problem('forbidden', `The client ${client.name} may not ${rights[0]} to ${channel}. ${fix}`);
}
