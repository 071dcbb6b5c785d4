import type { Channel } from '../model/channel.ts';
import type { Event } from '../model/event.ts';
import type { Fields } from '../model/values.ts';
import type { Services } from '../services/services.ts';
import type { Reader } from '../sql/database.ts';
import { readChannel } from '../store/channels.ts';
import { type Finding, identityOf } from '../store/findings.ts';
import { loadRecords, type Records } from '../store/records.ts';
import { setAsideFor } from '../store/warehouse.ts';
import { holdersOf } from '../unicity/holders.ts';
import { loadIndexedKeys } from '../unicity/key-indexes.ts';
import type { KeyQuery } from '../warehouse/key-query.ts';
import { requireWarehouse } from '../warehouse/read-table.ts';
import { textsOf, valuesOf } from '../warehouse/row-values.ts';
import { query, type Session, withSession } from '../warehouse/warehouse.ts';
import { keyNamed, targetNamed } from './targets.ts';

/** What has a finding's value. Values are text, and a column that a row does not know is absent from it. */
interface Clash {
  columns: string[];
  rows: { kind: 'record' | 'set-aside' | 'row'; replayId: number | null; values: Record<string, string | null> }[];
}

function asText(id: string, fields: Fields): Record<string, string | null> {
  const entries = Object.entries({ Id: id, ...fields });
  return Object.fromEntries(entries.map(([name, value]) => [name, value === null ? null : String(value)]));
}

async function inStream(reader: Reader, channel: Channel, finding: Finding, limit: number): Promise<Clash> {
  const { id } = await readChannel(reader, channel.name);
  const isUnique = finding.keyType === 'unique';
  const key = (await loadIndexedKeys(reader, channel, id)).find(({ name }) => isUnique && name === finding.key);
  const records: Records = key
    ? await holdersOf(reader, { id, name: channel.name }, key, finding.value, limit)
    : await loadRecords(reader, id, !isUnique && finding.key === 'Id' ? [finding.value] : []);
  const names = channel.fields.all.map(({ name }) => name);
  const nulls = Object.fromEntries(names.map((name) => [name, null]));
  const rows: Clash['rows'] = [...records].map(([id, { replayId, fields, incomplete }]) => {
    return { kind: 'record', replayId, values: asText(id, incomplete ? fields : { ...nulls, ...fields }) };
  });
  for (const { replayId, body } of await setAsideFor(reader, identityOf(finding), limit - rows.length)) {
    const event: Event = JSON.parse(body);
    rows.push({ kind: 'set-aside', replayId, values: asText(event.id, event.fields) });
  }
  return { columns: ['Id', ...names], rows };
}

/** A value's parts as the warehouse spells them, which for numbers and times is not as a finding does. */
async function partsOf(session: Session, key: KeyQuery, value: string): Promise<string[] | undefined> {
  if (key.columns.length === 1 && key.columns[0]?.kind === 'text') return [value];
  for await (const page of session.pages(key.duplicates)) {
    const row = page.find((row) => key.valueOf(row) === value);
    if (row) return row.slice(0, -1) as string[];
  }
  return undefined;
}

async function inWarehouse(session: Session, key: KeyQuery, value: string, limit: number): Promise<Clash> {
  const { columns, sql } = key.table;
  const parts = await partsOf(session, key, value);
  const statement = `SELECT ${textsOf(session.dialect, columns)} FROM ${sql}
    WHERE ${key.live} AND ${key.texts.map((text) => `${text} = ?`).join(' AND ')} ORDER BY 1 LIMIT ${limit}`;
  const rows = parts ? await query(session, statement, parts) : [];
  return {
    columns: columns.map(({ name }) => name),
    rows: rows.map((row) => ({ kind: 'row', replayId: null, values: valuesOf(columns, row) })),
  };
}

/** The records, set-aside events or warehouse rows that have a finding's value now. */
export async function clashingRows(hub: Services, finding: Finding, limit: number): Promise<Clash> {
  if (finding.source === 'stream') {
    const channel = hub.config.channels.get(finding.object);
    return channel ? hub.db.read((reader) => inStream(reader, channel, finding, limit)) : { columns: [], rows: [] };
  }
  const [warehouse] = requireWarehouse(hub);
  const target = targetNamed(hub.config, finding.object);
  return withSession(warehouse, async (session) =>
    inWarehouse(session, await keyNamed(session, target, finding.key), finding.value, limit),
  );
}
