import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { SECOND } from '../model/duration.ts';
import { Names } from '../model/names.ts';
import { Problem } from '../model/problem.ts';
import type { Services } from '../services/services.ts';
import { loadTopic, rowsState } from '../store/org-loads.ts';
import { loadSource } from '../store/sources.ts';
import { isoTime, operation, term, timestamp } from './operation.ts';
import { sourceNamed } from './sources.ts';

const PATIENCE = 20 * SECOND;
const ASK_AGAIN = 3 * SECOND;

const target = z.strictObject({ name: term, object: term });

const loadSchema = z.object({
  source: z.string(),
  object: z.string(),
  id: z.string().nullable(),
  state: z.enum(['none', 'loading', 'done']),
  startedAt: timestamp.nullable(),
  rows: z.int(),
  fault: z.string().nullable().describe('Why the source cannot read at present'),
});

async function viewLoad(
  hub: Services,
  { name, object }: z.output<typeof target>,
): Promise<z.output<typeof loadSchema>> {
  const source = sourceNamed(hub, name);
  if (source.type !== 'salesforce') throw new Problem('invalid-request', `${source.name} is not a Salesforce source.`);
  const objects = new Names(source.mappings.map(({ channel }) => channel).filter(({ kind }) => kind === 'object'));
  const channel = objects.get(object);
  if (!channel)
    throw new Problem('not-found', `${source.name} feeds no object named ${object}. ${objects.hint(object)}`);
  const { positions, fault = null } = await hub.db.read((reader) => loadSource(reader, source.name));
  const { count, load } = rowsState(positions, channel.name);
  const state = load ? (load.done ? 'done' : 'loading') : 'none';
  return {
    source: source.name,
    object: channel.name,
    id: load?.id ?? null,
    state,
    startedAt: isoTime(load?.startedAt),
    rows: count,
    fault,
  };
}

export const showSourceLoad = operation({
  method: 'GET',
  path: '/v1/sources/{name}/loads/{object}',
  summary: "Say how far a Salesforce source has got with loading an object's rows",
  access: 'admin',
  input: target,
  output: loadSchema,
  run: viewLoad,
});

export const startSourceLoad = operation({
  method: 'POST',
  path: '/v1/sources/{name}/loads/{object}',
  summary:
    "Load an object's rows from a Salesforce source as a snapshot. Only one that differs from its record fires rules",
  access: 'admin',
  input: target,
  output: loadSchema,
  async run(hub, input) {
    const before = await viewLoad(hub, input);
    // Only the source's owner writes its state, and a signal to it may be lost.
    for (let waited = 0; waited < PATIENCE; waited += 50) {
      if (waited % ASK_AGAIN === 0) hub.db.signals.send(loadTopic(before.source, before.object));
      await sleep(50);
      const view = await viewLoad(hub, input);
      if (view.id !== before.id) return view;
    }
    throw new Problem('unavailable', `The source ${before.source} has not begun the load. See: postrider sources list`);
  },
});
