import { z } from 'zod';
import type { Channel } from '../model/channel.ts';
import { Names } from '../model/names.ts';
import { Problem } from '../model/problem.ts';
import type { StoredRecord } from '../model/record.ts';
import { printable } from '../model/values.ts';
import { unique } from '../runtime/collections.ts';
import { requireRight, streamNamed } from '../services/services.ts';
import type { Reader } from '../sql/database.ts';
import { readChannel } from '../store/channels.ts';
import { loadRecords } from '../store/records.ts';
import { caughtUp } from '../subscriber/caught-up.ts';
import { loadIndexedKeys } from '../unicity/key-indexes.ts';
import { type IndexedKey, type Key, keyValue } from '../unicity/key-value.ts';
import { type Owner, ownersOf } from '../unicity/owners-of.ts';
import { operation, term } from './operation.ts';

type Parts = readonly (string | number | boolean | null)[];

/** A value that a listener wrote, or may alone write, survives an upsert. */
function clearable({ fields }: Channel, record: StoredRecord, among: readonly string[]): string[] {
  return among.filter(
    (name) =>
      Object.hasOwn(record.fields, name) &&
      record.fields[name] !== null &&
      !fields.get(name)?.owner &&
      !record.written?.includes(name),
  );
}

async function byId(reader: Reader, channel: number, ids: readonly string[]): Promise<Map<string | undefined, Owner>> {
  const records = await loadRecords(reader, channel, unique(ids.map(printable)));
  const live = [...records].filter(([, record]) => !record.deleted);
  return new Map(live.map(([id, record]) => [id, { id, record, holders: 1 }]));
}

async function findKey(reader: Reader, channel: Channel, id: number, name: string): Promise<IndexedKey> {
  const keys = new Names((await loadIndexedKeys(reader, channel, id)).filter((key) => key.onDuplicate !== 'allow'));
  const key = keys.get(name);
  if (!key) throw new Problem('not-found', `${channel.name} has no key named ${name}. ${keys.hint(name)}`);
  return key;
}

function valueOfKey(key: Key, parts: Parts): string | undefined {
  return keyValue(key, { fields: Object.fromEntries(key.fields.map((name, index) => [name, parts[index] ?? null])) });
}

const match = z.object({
  value: z.string().nullable().describe('As the key compares it. Null if a part is blank'),
  id: z.string().nullable().describe('The earliest record with the value'),
  records: z.int().describe('How many have it'),
  filled: z.array(z.string()).describe('The fields whose value an upsert without them would clear'),
});

export const lookUpRecords = operation({
  method: 'POST',
  reads: true,
  path: '/v1/channels/{name}/look-up',
  summary: 'Find live records by ID or by a declared key, without their values. Needs the right to publish',
  access: 'client',
  input: z.strictObject({
    name: term,
    key: term.optional().describe("A declared key's name. Without it, the values are IDs"),
    values: z
      .array(z.array(z.union([z.string(), z.number(), z.boolean(), z.null()])))
      .max(10_000)
      .default([])
      .describe("For each record, the values of the key's fields in order, as the hub writes them"),
    fields: z.array(term).max(1000).default([]).describe('The fields to ask about in filled'),
  }),
  output: z.object({ matches: z.array(match).describe('In the order of the values') }),
  async run(hub, { name, key: keyName, values, fields }, caller) {
    const stream = streamNamed(hub, name);
    const { channel } = stream;
    requireRight(caller, channel.name, 'publish');
    await caughtUp(hub.db, stream);
    return hub.db.read(async (reader) => {
      const { id } = await readChannel(reader, channel.name);
      const key = keyName === undefined ? undefined : await findKey(reader, channel, id, keyName);
      const wanted = values.map((parts) => (key ? valueOfKey(key, parts) : String(parts[0])));
      const owners = await (key ? ownersOf(reader, id, key, wanted) : byId(reader, id, wanted as string[]));
      const matches = wanted.map((value) => {
        const owner = owners.get(value);
        const filled = owner ? clearable(channel, owner.record, fields) : [];
        return { value: value ?? null, id: owner?.id ?? null, records: owner?.holders ?? 0, filled };
      });
      return { matches };
    });
  },
});
