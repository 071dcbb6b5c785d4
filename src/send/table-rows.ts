import type { Channel } from '../model/channel.ts';
import { readId } from '../model/field-types.ts';
import { recordIdFor } from '../model/ids.ts';
import { type RecordState, type StoredRecord, sameValues } from '../model/record.ts';
import { asSalesforceId } from '../model/salesforce-id.ts';
import { InvalidValue, shown } from '../model/values.ts';
import { unique } from '../runtime/collections.ts';
import { Tally } from '../runtime/tally.ts';
import type { Reader } from '../sql/database.ts';
import { loadRecords } from '../store/records.ts';
import { type IndexedKey, keyValue } from '../unicity/key-value.ts';
import { ownersOf } from '../unicity/owners-of.ts';
import type { TableRow } from '../warehouse/read-table.ts';
import { type Audience, asDuplicate, type Verdict } from './audience.ts';
import type { Locked } from './target.ts';

type Place = Pick<Locked, 'channel' | 'keys'>;

/**
 * Decides what a warehouse table's rows send. A table may lag, and nothing in it says by how much, so wherever the hub
 * knows the record its values take the row's place. Of rows that share an ID or a key, the first that is selected goes.
 */
export class TableRows {
  private readonly sent = new Tally();

  constructor(
    private readonly object: Channel,
    private readonly audience: Audience,
  ) {}

  async judge(reader: Reader, place: Place, page: readonly TableRow[]): Promise<Verdict[]> {
    const rows = page.map((row) => this.withCheckedId(row));
    const records = await loadRecords(reader, place.channel.id, unique(rows.flatMap(({ id }) => id ?? [])));
    const strangers = rows.filter(({ id }) => id === null || !records.has(id));
    const owners = await Promise.all(
      place.keys.map((key) =>
        ownersOf(
          reader,
          place.channel.id,
          key,
          strangers.map((row) => keyValue(key, row)),
        ),
      ),
    );
    return rows.map((row) => {
      const stored = row.id === null ? undefined : records.get(row.id);
      if (stored) return this.judgeKnown(place, row.id as string, stored, row);
      const holders = place.keys.map((key, index) => owners[index]?.get(keyValue(key, row)));
      const holder = holders.find(Boolean);
      if (holder && row.id === null) return this.judgeKnown(place, holder.id, holder.record, row);
      const duplicateOn = place.keys.filter((_, index) => holders[index]).map((key) => key.id);
      return this.judgeStranger(place, row, duplicateOn);
    });
  }

  private judgeKnown({ keys }: Place, id: string, stored: StoredRecord, row: TableRow): Verdict {
    const values = stored.incomplete
      ? { ...stored, fields: { ...row.fields, ...stored.fields }, incomplete: row.incomplete }
      : stored;
    const verdict = this.audience.judge(id, values, keys, values.incomplete && row.problem);
    if (verdict !== true) return verdict || undefined;
    // The hub has checked the keys of its own records, so only values that came from the row need remembering.
    const duplicate = this.claim(id, values, stored.incomplete ? keys : []);
    return (
      duplicate ?? { id, values, stored, refreshed: !sameValues(row.fields, values.fields, Object.keys(row.fields)) }
    );
  }

  private judgeStranger({ channel, keys }: Place, row: TableRow, duplicateOn: number[]): Verdict {
    // The same row gets the same ID in every send.
    const identity = (): string => keys.map((key) => keyValue(key, row)).find(Boolean) ?? JSON.stringify(row.fields);
    const id = row.id ?? recordIdFor(this.object, `row ${identity()}`, true);
    const verdict = this.audience.judge(id, { ...row, duplicateOn }, keys, row.problem);
    if (verdict !== true) return verdict || undefined;
    // Any later event for this ID has a higher replay ID than the cursor.
    return this.claim(id, row, keys) ?? { id, values: { fields: row.fields, replayId: channel.cursor } };
  }

  /** Remembers a record's ID and keys, unless an earlier row had one of them. */
  private claim(id: string, record: RecordState, keys: readonly IndexedKey[]): Verdict {
    const marks = [`Id ${id}`];
    for (const key of keys) {
      const value = keyValue(key, record);
      if (value === undefined) continue;
      if (this.sent.has(`${key.id} ${value}`)) return asDuplicate(id, key, record);
      marks.push(`${key.id} ${value}`);
    }
    if (this.sent.has(`Id ${id}`))
      return { record: id, as: 'duplicates', reason: 'An earlier row is the same record.' };
    for (const mark of marks) this.sent.add(mark);
    return undefined;
  }

  private withCheckedId(row: TableRow): TableRow {
    if (row.id === null) return row;
    try {
      const id = this.object.idStyle === 'uuid' ? readId(row.id) : asSalesforceId(row.id);
      if (id) return id === row.id ? row : { ...row, id };
    } catch (error) {
      if (!(error instanceof InvalidValue)) throw error;
    }
    return { ...row, id: shown(row.id), problem: `This cannot be the ID of a record of ${this.object.name}.` };
  }
}
