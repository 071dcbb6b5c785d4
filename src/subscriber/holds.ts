import type { Hold } from '../delivery/outbox-writer.ts';
import type { RecordState, StoredRecord } from '../model/record.ts';
import { shown } from '../model/values.ts';
import { type IndexedKey, keyValue } from '../unicity/key-value.ts';

/** Why a record's message cannot go yet, if it cannot. `values` are the record's at the message's event. */
export function holdOn(
  keys: readonly IndexedKey[],
  duplicateOn: StoredRecord['duplicateOn'],
  values: RecordState,
  unknown: readonly string[],
): Hold | undefined {
  const key = duplicateOn && keys.find(({ id, onDuplicate }) => onDuplicate === 'hold' && duplicateOn.includes(id));
  if (key) {
    const value = shown(keyValue(key, values));
    return {
      code: 'duplicate-key',
      reason: `An earlier record has the ${key.name} ${value}. Change or delete either.`,
    };
  }
  if (unknown.length === 0) return undefined;
  const reason = `The hub has never been told this record's ${unknown.join(', ')}. Publish the whole record.`;
  return { code: 'unknown-fields', reason };
}
