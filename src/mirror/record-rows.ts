import { Decimal } from 'decimal.js';
import type { Channel } from '../model/channel.ts';
import { FIELD_TYPES, type FieldTypeName } from '../model/field-types.ts';
import { isKnown, type StoredRecord } from '../model/record.ts';
import { InvalidValue, type Value } from '../model/values.ts';
import { type Layout, layoutOf } from '../warehouse/layout.ts';
import { OWN } from '../warehouse/row-values.ts';
import type { Row } from '../warehouse/warehouse.ts';

export function mirrorLayout({ name, fields }: Channel): Layout {
  return layoutOf(name, [
    ...fields.all,
    { name: OWN.deleted, type: 'boolean' },
    { name: OWN.unknown, type: 'text' },
    { name: OWN.exact, type: 'text' },
  ]);
}

/** What a column of numbers holds: 20 digits before the point and 18 after it. */
const FITS = /^-?\d{1,20}(\.\d{1,18})?$/;

/** The nearest that a column can come to a value, and whether that is the value. */
function cellOf(type: FieldTypeName, value: NonNullable<Value>): [cell: string | null, exact: boolean] {
  const text = String(value);
  if (type === 'text' || type === 'id') return [text, true];
  // A value may date from before its field's type was changed.
  try {
    if (String(FIELD_TYPES[type].read(value)) !== text) return [null, false];
  } catch (error) {
    if (error instanceof InvalidValue) return [null, false];
    throw error;
  }
  if (type === 'datetime') return [text.slice(0, -1).slice(0, 26), text.length <= 27];
  if (type !== 'number' || FITS.test(text)) return [text, true];
  const rounded = new Decimal(text).toDecimalPlaces(18).toFixed();
  return FITS.test(rounded) ? [rounded, new Decimal(rounded).equals(text)] : [null, false];
}

/** A record in the order of `mirrorLayout`. Every cell can be cast to its column, so no record can block the others. */
export function recordRow(channel: Channel, id: string, record: StoredRecord, version: number): Row {
  const unknown: string[] = [];
  const exact: [string, string][] = [];
  const cells = channel.fields.all.map(({ name, type }) => {
    const value = record.fields[name] ?? null;
    if (!isKnown(record, name)) unknown.push(name.toUpperCase());
    if (value === null) return null;
    const [cell, isExact] = cellOf(type, value);
    if (!isExact) exact.push([name.toUpperCase(), String(value)]);
    return cell;
  });
  return [
    id,
    String(version),
    ...cells,
    String(record.deleted ?? false),
    unknown.join(',') || null,
    exact.length > 0 ? JSON.stringify(Object.fromEntries(exact)) : null,
  ];
}
