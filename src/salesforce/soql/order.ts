import type { OrderByClause } from '@jetstreamapp/soql-parser-js';
import type { Field } from '../../model/channel.ts';
import type { Value } from '../../model/values.ts';
import { compareNumbers, type Numeric } from '../../rules/formula/arithmetic.ts';
import { formulaType, storedValueReader } from '../../rules/formula/fields.ts';
import { lowerCase } from '../../unicity/key-value.ts';
import { unsupported } from './parse.ts';
import type { Column, Row } from './shape.ts';

/** A record's ID, and then what it is sorted by. */
export type SortEntry = readonly [id: string, ...keys: Value[]];

export interface Order {
  entryOf(row: Row): SortEntry;
  compare(a: SortEntry, b: SortEntry): number;
  /** Whether it is the order in which a scan meets the records. */
  readonly isById: boolean;
}

const comparePlainly = (a: Numeric, b: Numeric): number => (a < b ? -1 : Number(a > b));

function sortKey({ type }: Field, value: Value): Value {
  if (typeof value !== 'string') return value;
  // Fractions of a second differ in length, so the final Z must not take part.
  return type === 'text' ? lowerCase(value) : type === 'datetime' ? value.slice(0, -1) : value;
}

/** Nulls come first in either direction, unless the clause says otherwise. Ties go by ID. */
export function orderOf(clauses: readonly OrderByClause[], columnNamed: (name: string) => Column): Order {
  const terms = clauses.map((clause) => {
    if (!('field' in clause)) throw unsupported(`the function ${clause.fn.functionName}`);
    const column = columnNamed(clause.field);
    return {
      column,
      read: storedValueReader(column.field),
      compare: formulaType(column.field.type) === 'number' ? compareNumbers : comparePlainly,
      direction: clause.order?.toUpperCase() === 'DESC' ? -1 : 1,
      nulls: clause.nulls?.toUpperCase() === 'LAST' ? 1 : -1,
      isId: clause.field.toLowerCase() === 'id',
    };
  });
  return {
    isById: terms[0]?.isId === true && terms[0].direction === 1,
    entryOf: (row) => [
      row.id,
      ...terms.map(({ column, read }) => sortKey(column.field, read(column.read(row) ?? null))),
    ],
    compare(a, b) {
      let index = 0;
      for (const { compare, direction, nulls } of terms) {
        const first = a[++index];
        const second = b[index];
        if (first === second) continue;
        if (first === null || second === null) return first === null ? nulls : -nulls;
        return direction * compare(first as Numeric, second as Numeric);
      }
      return comparePlainly(a[0], b[0]);
    },
  };
}
