import { z } from 'zod';
import { Endpoint } from '../delivery/http/endpoint.ts';
import { wsdlFor } from '../delivery/outbound-message/wsdl.ts';
import { requestProbe } from '../messages/actions.ts';
import type { MessageState } from '../messages/finder.ts';
import { finderFor, findOutbox, isBuiltIn } from '../messages/selection.ts';
import { Problem } from '../model/problem.ts';
import { requireRight, type Services } from '../services/services.ts';
import type { Reader, Transaction } from '../sql/database.ts';
import { listOutboxes, lockOutbox, type Outbox, outboxTopic, updateOutbox } from '../store/outboxes.ts';
import { isoTime, operation, term, timestamp } from './operation.ts';

export const destinationSchema = z.object({
  name: z.string(),
  type: z.string().nullable(),
  object: z.string(),
  builtIn: z.boolean(),
  address: z.string().nullable().describe('Its URL, without the parts that may be secret'),
  state: z.enum(['up', 'down', 'paused', 'removed']),
  since: timestamp.nullable().describe('When it went down or was paused'),
  pending: z.int(),
  held: z.int(),
  dead: z.int(),
  delivered: z.int().describe('Within the retention of messages'),
  oldestPendingAt: timestamp.nullable(),
  lastError: z.object({ at: timestamp, code: z.string(), reason: z.string() }).nullable(),
});

type DestinationView = z.output<typeof destinationSchema>;

async function viewDestination({ config }: Services, reader: Reader, outbox: Outbox): Promise<DestinationView> {
  const destination = config.destinations.get(outbox.name);
  const finder = finderFor(reader, outbox, config);
  const count = (state: MessageState): Promise<number> => finder.count({ states: [state] });
  const [pending, held, dead, delivered] = await Promise.all([
    count('pending'),
    count('held'),
    count('dead'),
    count('delivered'),
  ]);
  const [oldest] = pending > 0 ? await finder.load(await finder.seqs({ states: ['pending'] }, 0, 1)) : [];
  const url =
    destination && 'url' in destination ? new Endpoint(destination.url, 'secretPath' in destination) : undefined;
  const { name, pausedAt, downSince, errorAt, errorCode, errorReason } = outbox;
  const running = downSince === null ? 'up' : 'down';
  return {
    name,
    type: destination?.type ?? null,
    object: outbox.channel,
    builtIn: isBuiltIn(outbox),
    address: url?.address ?? null,
    state: !destination ? 'removed' : pausedAt === null ? running : 'paused',
    since: isoTime(pausedAt ?? downSince),
    pending,
    held,
    dead,
    delivered,
    oldestPendingAt: isoTime(oldest?.message.time),
    lastError: errorAt === null ? null : { at: isoTime(errorAt), code: String(errorCode), reason: String(errorReason) },
  };
}

/** A destination that has left the config stays in view for as long as messages wait for it. */
export async function viewDestinations(hub: Services, reader: Reader): Promise<DestinationView[]> {
  const views = await Promise.all((await listOutboxes(reader)).map((outbox) => viewDestination(hub, reader, outbox)));
  return views.filter(({ state, pending, held, dead }) => state !== 'removed' || pending + held + dead > 0);
}

export const listDestinations = operation({
  method: 'GET',
  path: '/v1/destinations',
  summary: 'List the destinations with their state and their queues',
  access: 'admin',
  input: z.strictObject({}),
  output: z.object({ destinations: z.array(destinationSchema) }),
  run: async (hub) => ({ destinations: await hub.db.read((reader) => viewDestinations(hub, reader)) }),
});

const named = z.strictObject({ name: term });

async function change(
  hub: Services,
  name: string,
  edit: (tx: Transaction, outbox: Outbox) => void,
): Promise<DestinationView> {
  const found = await hub.db.read((reader) => findOutbox(reader, name));
  await hub.db.transaction(async (tx) => edit(tx, await lockOutbox(tx, found.id)));
  hub.db.signals.send(outboxTopic(found));
  return hub.db.read(async (reader) => viewDestination(hub, reader, await findOutbox(reader, name)));
}

const action = { method: 'POST', access: 'admin', input: named, output: destinationSchema } as const;

export const pauseDestination = operation({
  ...action,
  path: '/v1/destinations/{name}/pause',
  summary: 'Stop sending to a destination. Its messages wait, and their deadlines stand still',
  run: (hub, { name }) =>
    change(hub, name, (tx, outbox) => updateOutbox(tx, outbox, { pausedAt: outbox.pausedAt ?? hub.clock.now() })),
});

export const resumeDestination = operation({
  ...action,
  path: '/v1/destinations/{name}/resume',
  summary: 'Send to a paused destination again, or probe one that is down',
  run: (hub, { name }) =>
    change(hub, name, (tx, outbox) => {
      const pause = outbox.pausedAt === null ? 0 : hub.clock.now() - outbox.pausedAt;
      updateOutbox(tx, outbox, { pausedAt: null, pausedFor: outbox.pausedFor + pause });
      requestProbe(tx, outbox);
    }),
});

export const destinationWsdl = operation({
  method: 'GET',
  path: '/v1/destinations/{name}/wsdl',
  summary: "Get the contract for a destination's listener. Needs the right to subscribe to its object",
  access: 'client',
  // Tools add ?wsdl to the address.
  input: z.object({ name: term }),
  output: z.string(),
  produces: 'text/xml',
  async run({ config }, { name }, caller) {
    const destination = config.destinations.get(name);
    if (destination?.type !== 'outbound-message') {
      throw new Problem(
        'unknown-destination',
        `No outbound-message destination is named ${name}. ${config.destinations.hint(name)}`,
      );
    }
    requireRight(caller, destination.channel.name, 'subscribe');
    return wsdlFor(destination);
  },
});
