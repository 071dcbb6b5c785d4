import type { Channel, UniqueKey } from '../model/channel.ts';
import type { RecordState } from '../model/record.ts';
import type { Value } from '../model/values.ts';
import type { Duplicate } from '../store/findings.ts';

/** A unique key, or a field that points to a parent, whose index is the same but whose values may be shared. */
export interface Key extends Omit<UniqueKey, 'onDuplicate'> {
  readonly onDuplicate: UniqueKey['onDuplicate'] | 'allow';
}

/** A key with the ID of its index in the store. */
export interface IndexedKey extends Key {
  readonly id: number;
}

/** No declared key has a colon in its name. */
export function parentKeyName(field: string): string {
  return `parent:${field}`;
}

export function keysOf({ keys, fields }: Channel): Key[] {
  const parents = fields.all.filter((field) => field.references);
  const exact = { onDuplicate: 'allow', ignoreCase: false, trim: false } as const;
  return [...keys, ...parents.map(({ name }): Key => ({ name: parentKeyName(name), fields: [name], ...exact }))];
}

/** The text by which records clash. A deleted record has none, and nor has one with a null or unknown part. */
export function keyValue(key: Key, record: RecordState | undefined): string | undefined {
  if (!record || record.deleted) return undefined;
  if (key.fields.length === 1) return partOf(key, record.fields[key.fields[0] as string]);
  const parts = key.fields.map((field) => partOf(key, record.fields[field]));
  return parts.includes(undefined) ? undefined : JSON.stringify(parts);
}

function partOf({ ignoreCase, trim }: Key, value: Value | undefined): string | undefined {
  const text = String(value ?? '');
  const part = trim ? withoutSpaces(text) : text;
  if (part === '') return undefined;
  return ignoreCase ? lowerCase(part) : part;
}

/** As SQL's TRIM, which leaves tabs and line ends. */
function withoutSpaces(text: string): string {
  let end = text.length;
  while (text[end - 1] === ' ') end--;
  return text.slice(0, end).replace(/^ +/, '');
}

/** The two letters that JavaScript and the warehouses lower differently are replaced first, there as here. */
export function lowerCase(text: string): string {
  return text.replaceAll('İ', 'i').replaceAll('Σ', 'σ').toLowerCase();
}

/** All that `keyValue` depends on. */
export function definitionOf({ fields, ignoreCase, trim }: Key): string {
  return JSON.stringify({ fields, ignoreCase, trim });
}

export function duplicateOf(object: string, key: Key, value: string): Duplicate {
  return { source: 'stream', object, key: key.name, keyType: 'unique', value };
}
