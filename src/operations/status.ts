import { z } from 'zod';
import { messageOf } from '../model/problem.ts';
import type { Services } from '../services/services.ts';
import type { Reader } from '../sql/database.ts';
import { readChannel } from '../store/channels.ts';
import { currentConfig } from '../store/configs.ts';
import { countFindings } from '../store/findings.ts';
import { listNodes, NODE_SILENCE } from '../store/owners.ts';
import { countSetAside } from '../store/set-aside.ts';
import type { Stream } from '../subscriber/stream.ts';
import { destinationSchema, viewDestinations } from './destinations.ts';
import { isoTime, operation, timestamp } from './operation.ts';
import { sourceSchema, viewSources } from './sources.ts';
import { subscriberSchema, viewSubscribers } from './subscribers.ts';
import { viewWarehouse, warehouseSchema } from './warehouse.ts';

const channelSchema = z.object({
  name: z.string(),
  kind: z.enum(['object', 'event']),
  replayId: z.int().describe('The newest'),
  lag: z.int().describe('Events that the subscriber has yet to process'),
  oldestWaitingAt: timestamp.nullable().describe('When the first of those was published'),
  applied: z.int(),
  repeats: z.int(),
  stale: z.int(),
  setAside: z.int(),
  problem: z.string().nullable().describe('Why it takes no events'),
});

const loopSchema = z.object({
  name: z.string(),
  state: z.enum(['running', 'failing']),
  restarts: z.int(),
  lastError: z.string().optional(),
});

async function viewChannel({ db }: Services, stream: Stream): Promise<z.output<typeof channelSchema>> {
  const { name, kind } = stream.channel;
  const problem = await stream.verify().then(() => null, messageOf);
  const { cursor, applied, repeats, stale, setAside } = await db.read(async (reader) => {
    const row = await readChannel(reader, name);
    return { ...row, setAside: await countSetAside(reader, { channel: row.id }) };
  });
  const replayId = Math.max(stream.head, cursor);
  const lag = replayId - cursor;
  const [oldest] = lag > 0 && !problem ? await stream.read(cursor, { events: 1, bytes: 1 }).catch(() => []) : [];
  const oldestWaitingAt = isoTime(oldest?.event.time || null);
  return { name, kind, replayId, lag, oldestWaitingAt, applied, repeats, stale, setAside, problem };
}

async function viewNodes(reader: Reader): Promise<{ name: string; currentConfig: boolean }[]> {
  const [nodes, current] = await Promise.all([listNodes(reader, NODE_SILENCE), currentConfig(reader)]);
  return nodes.map(({ id, config }) => ({ name: id, currentConfig: config === current }));
}

const statusSchema = z.object({
  problems: z.array(z.string()).describe('What needs an admin, in plain words. Empty when all is well'),
  channels: z.array(channelSchema),
  destinations: z.array(destinationSchema),
  sources: z.array(sourceSchema),
  subscribers: z.array(subscriberSchema).describe('On the node that answers'),
  warehouse: warehouseSchema.nullable(),
  openFindings: z.int(),
  nodes: z.array(z.object({ name: z.string(), currentConfig: z.boolean() })),
  loops: z.array(loopSchema).describe('On the node that answers'),
});

function problemsOf({
  channels,
  destinations,
  sources,
  warehouse,
  nodes,
  loops,
}: Omit<z.output<typeof statusSchema>, 'problems'>): string[] {
  const problems = [
    ...channels.flatMap(({ name, problem, setAside }) => [
      problem,
      setAside > 0 && `${name} has set-aside events: ${setAside}.`,
    ]),
    ...destinations.flatMap(({ name, state, dead, lastError }) => [
      state === 'down' && `${name} is down. ${lastError?.reason}`,
      state === 'removed' && `${name} has left the config, and messages still wait for it.`,
      dead > 0 && `${name} has dead letters: ${dead}.`,
    ]),
    ...sources.flatMap((source) => source.problems),
    ...(warehouse?.problems ?? []),
    ...nodes.map(
      ({ name, currentConfig }) =>
        !currentConfig && `The node ${name} has an older config, and does no work until it is reloaded.`,
    ),
    ...loops.map(({ name, state, lastError }) => {
      return (
        state === 'failing' &&
        !channels.some(({ problem }) => problem === lastError) &&
        `${name} is failing: ${lastError}`
      );
    }),
  ];
  return problems.filter((problem) => typeof problem === 'string');
}

export const status = operation({
  method: 'GET',
  path: '/v1/status',
  summary: 'Say whether anything is wrong, and how far each channel and destination has got',
  access: 'admin',
  input: z.strictObject({}),
  output: statusSchema,
  async run(hub) {
    // Events move from channels to destinations, so in this order none is missed on its way.
    const channels = await Promise.all([...hub.streams.values()].map((stream) => viewChannel(hub, stream)));
    const [destinations, openFindings, nodes] = await hub.db.read((reader) =>
      Promise.all([viewDestinations(hub, reader), countFindings(reader, { state: 'open' }), viewNodes(reader)]),
    );
    const [sources, subscribers, warehouse] = await Promise.all([
      viewSources(hub),
      viewSubscribers(hub),
      viewWarehouse(hub),
    ]);
    const parts = {
      channels,
      destinations,
      sources,
      subscribers,
      warehouse,
      openFindings,
      nodes,
      loops: hub.supervisor.status(),
    };
    return { problems: problemsOf(parts), ...parts };
  },
});
