import type { FieldTypeName } from '../../model/field-types.ts';
import type { Org } from '../../org/org.ts';

export interface DescribedField {
  readonly name: string;
  readonly type: string;
  readonly custom?: boolean;
  readonly calculated?: boolean;
}

export interface Description {
  readonly name: string;
  /** Whether its deleted rows go to a recycle bin. A hub does not say. */
  readonly undeletable?: boolean;
  readonly fields: readonly DescribedField[];
}

/** Change events leave these out, so a copy of one would go stale. */
const NEVER_STREAMED = new Set(['IsDeleted', 'SystemModstamp', 'LastViewedDate', 'LastReferencedDate']);
/** A compound field comes as its parts. */
const NO_PLAIN_VALUE = new Set(['address', 'location', 'complexvalue', 'base64']);

const TYPES: Readonly<Record<string, FieldTypeName>> = {
  boolean: 'boolean',
  currency: 'number',
  date: 'date',
  datetime: 'datetime',
  double: 'number',
  id: 'id',
  int: 'integer',
  long: 'integer',
  percent: 'number',
  reference: 'id',
};

export async function describe(org: Org, name: string): Promise<Description> {
  const reply = await org.request('GET', `sobjects/${encodeURIComponent(name)}/describe`);
  const description = reply.body as Description | undefined;
  if (reply.status === 200 && Array.isArray(description?.fields)) return description;
  const error = org.refusal(reply);
  if (error.code === 'NOT_FOUND') error.message = `The org has no ${name}, or does not show it to this login.`;
  throw error;
}

/** The fields that a source can keep up to date. */
export function streamedFields({ fields }: Description): DescribedField[] {
  return fields.filter(
    ({ name, type, custom, calculated }) =>
      !NEVER_STREAMED.has(name) && !NO_PLAIN_VALUE.has(type) && (custom || !calculated),
  );
}

export function hubType({ type }: DescribedField): FieldTypeName {
  return TYPES[type] ?? 'text';
}
