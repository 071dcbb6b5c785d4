import { randomUUID } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { newOrder } from '../load.ts';
import { SECRET } from '../publisher.ts';

export const CHANNEL = '/event/Opportunity';

export interface Place {
  readonly folder: string;
  readonly port: number;
  /** The hub's `kafka` and `database` settings. */
  readonly backend: object;
}

export interface Server {
  readonly name: string;
  readonly needsServices?: true;
  /** Without a log, the nearest thing to a replay is the queue of a subscriber that has stopped polling. */
  readonly hasLog: boolean;
  readonly bayeuxPath: string;
  /** What a publish request holds for one event. */
  event(number: number): object;
  /** Node's arguments. */
  prepare(place: Place): Promise<string[]>;
}

const pathOf = (relative: string): string => fileURLToPath(new URL(relative, import.meta.url));

const hub = {
  hasLog: true,
  bayeuxPath: '/cometd/66.0',
  event: newOrder,
  async prepare({ folder, port, backend }: Place) {
    const fields = { Name: 'text', StageName: 'text', Amount: 'number', OrderNumber__c: 'text', Description: 'text' };
    const clients = { ops: { secret: SECRET, admin: true } };
    const file = join(folder, 'postrider.yaml');
    await writeFile(
      file,
      JSON.stringify({ listen: { port }, clients, events: { Opportunity: { fields } }, ...backend }),
    );
    return [pathOf('../../dist/cli/main.js'), 'serve', '--config', file];
  },
};

/** Publishers post Bayeux messages straight to it, in the shape in which the hub's subscribers get theirs. */
const faye: Server = {
  name: 'faye',
  hasLog: false,
  bayeuxPath: '/v1/events/Opportunity',
  event(number) {
    const { fields } = newOrder(number) as { fields: object };
    const payload = { CreatedDate: new Date(), CreatedById: '005000000000001AAA', ...fields };
    const event = { replayId: number + 1, EventUuid: randomUUID(), EventApiName: 'Opportunity' };
    return { channel: CHANNEL, data: { schema: 'x'.repeat(22), payload, event } };
  },
  prepare: async ({ port }) => [pathOf('faye-server.js'), String(port), faye.bayeuxPath],
};

export const SERVERS: readonly Server[] = [
  faye,
  { name: 'embedded', ...hub },
  { name: 'cluster', needsServices: true, ...hub },
];
