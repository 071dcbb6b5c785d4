import type { Logger } from 'pino';
import type { Gate } from '../access/gate.ts';
import type { Client, Config } from '../config/config.ts';
import type { Destination } from '../config/destination.ts';
import type { Postbox } from '../delivery/outbox-writer.ts';
import type { Transport } from '../delivery/transport.ts';
import { Problem } from '../model/problem.ts';
import type { Clock } from '../runtime/clock.ts';
import type { Supervisor } from '../runtime/supervisor.ts';
import type { Database } from '../sql/database.ts';
import type { Stream } from '../subscriber/stream.ts';
import type { Warehouse } from '../warehouse/warehouse.ts';
import type { Subscribers } from './subscribers.ts';

/** Sent on this node when the config has been reloaded. */
export const RELOADED = 'reloaded';

/** A running hub, as its faces see it. A reload replaces `config`, `streams` and `warehouse`, so read them at each use. */
export interface Services {
  readonly config: Config;
  /** Where listeners and Salesforce's clients reach the hub. */
  readonly publicUrl: string;
  readonly node: string;
  readonly logger: Logger;
  readonly gate: Gate;
  readonly subscribers: Subscribers;
  readonly warehouse?: Warehouse;
  readonly db: Database;
  readonly clock: Clock;
  readonly postbox: Postbox;
  readonly supervisor: Supervisor;
  /** By the channel's declared name. */
  readonly streams: ReadonlyMap<string, Stream>;
  /** Reads the config file again. Throws a `Problem` if it is bad. */
  reload(): Promise<void>;
  /** A new transport, which the caller closes. */
  transportFor(destination: Destination): Promise<Transport>;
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
