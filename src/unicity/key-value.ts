import type { UniqueKey } from '../model/channel.ts';
import type { RecordState } from '../model/record.ts';
import type { Duplicate } from '../store/findings.ts';

/** A key of the config, with the ID of its index in the store. */
export interface IndexedKey extends UniqueKey {
  readonly id: number;
}

/** The text by which records clash. A deleted record has none, and nor has one with a null or unknown part. */
export function keyValue({ fields }: UniqueKey, record: RecordState | undefined): string | undefined {
  if (!record || record.deleted) return undefined;
  const parts: string[] = [];
  for (const field of fields) {
    const value = record.fields[field] ?? null;
    if (value === null) return undefined;
    parts.push(String(value));
  }
  return parts.length === 1 ? parts[0] : JSON.stringify(parts);
}

/** All that `keyValue` depends on. */
export function definitionOf({ fields }: UniqueKey): string {
  return JSON.stringify({ fields });
}

export function duplicateOf(object: string, key: UniqueKey, value: string): Duplicate {
  return { source: 'stream', object, key: key.name, keyType: 'unique', value };
}
