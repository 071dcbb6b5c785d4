import type { ConditionWithValueQuery, LiteralType } from '@jetstreamapp/soql-parser-js';
import type { Config } from '../../config/config.ts';
import { RECORD_ID } from '../../config/destination.ts';
import { storedId } from '../../model/stored-id.ts';
import type { Value } from '../../model/values.ts';
import { compileExpression } from '../../rules/formula/compile.ts';
import type { Expression } from '../../rules/formula/expression.ts';
import { formulaType, storedValueReader } from '../../rules/formula/fields.ts';
import { lowerCase } from '../../unicity/key-value.ts';
import { idForms } from '../records/identifiers.ts';
import { badFilter, likeTest, literalValue } from './literals.ts';
import { unsupported } from './parse.ts';
import type { Column, Row } from './shape.ts';

/** Gives nothing when the answer rests on a value that the hub does not know. */
export type Test = (row: Row) => boolean | undefined;

export interface Comparison {
  readonly kind: 'comparison';
  readonly test: Test;
  readonly column: Column;
  /** Set if it holds only for these values. */
  readonly among?: readonly Value[];
  /** Set if it holds only for IDs that come after this one. */
  readonly above?: string;
}

type ValueTest = (value: Value) => boolean;

const same = (value: Value): Value => value;
const folded = (value: Value): Value => (value === null ? null : lowerCase(value as string));

/** Text matches in any letter case, unless it is part of a key that tells cases apart. */
function isCaseless({ field, shape }: Column): boolean {
  const isExact = shape.channel.keys.some(({ fields, ignoreCase }) => !ignoreCase && fields.includes(field.name));
  return field.type === 'text' && !isExact;
}

/** A literal, and the other forms under which the same ID may be kept. */
function formsOf({ channels }: Config, { field, shape }: Column, value: Value): Value[] {
  const channel = field === RECORD_ID ? shape.channel : channels.get(field.references ?? '');
  return channel && typeof value === 'string' ? idForms(channel, storedId(channel, value)) : [value];
}

function equalsOneOf(column: Column, values: readonly Value[]): ValueTest {
  const normal = isCaseless(column) ? folded : column.field.type === 'boolean' ? Boolean : same;
  const wanted = new Set(values.map(normal));
  return (value) => wanted.has(normal(value));
}

/** `<` and its kin mean what they do in a formula, but for text, whose letter case does not count. */
function ordering({ field, shape }: Column, name: string, literal: Value): ValueTest {
  if (literal === null) throw badFilter(`${field.name} ${name} null is never true. Use = or != with null.`);
  if (field.type === 'boolean') throw badFilter(`${field.name} is true or false, so ${name} does not apply.`);
  const normal = field.type === 'text' ? folded : same;
  const args: Expression[] = [
    { kind: 'field', name: field.name, position: 0 },
    { kind: 'literal', type: formulaType(field.type), value: normal(literal), position: 0 },
  ];
  const { evaluate } = compileExpression({ kind: 'call', name, args, position: 0 }, shape.channel, 'boolean');
  return (value) => {
    const read = (): Value => normal(value);
    return evaluate({ field: read, prior: read, changed: () => false, isNew: false, now: 0 }) === true;
  };
}

function like({ field }: Column, pattern: string, type: LiteralType | undefined): ValueTest {
  if (field.type !== 'text' || type !== 'STRING') throw badFilter('LIKE needs a text field and a pattern in quotes.');
  const matches = likeTest(pattern);
  return (value) => value !== null && matches(value as string);
}

export function comparisonOf(
  config: Config,
  condition: ConditionWithValueQuery,
  columnNamed: (name: string) => Column,
): Comparison {
  if ('valueQuery' in condition) throw unsupported('a subquery in WHERE');
  if (!('field' in condition)) throw unsupported(`the function ${'fn' in condition && condition.fn.functionName}`);
  const column = columnNamed(condition.field);
  const operator = condition.operator.toUpperCase().replace(/\s+/, ' ');
  const spelt = [condition.value].flat();
  const types = [condition.literalType].flat();
  const literals = (): Value[] =>
    spelt.map((text, index) => literalValue(column.field, text, types[index] ?? types[0]));
  const read = storedValueReader(column.field);
  const comparison = (holds: ValueTest, among?: readonly Value[]): Comparison => ({
    kind: 'comparison',
    column,
    among,
    test(row) {
      const value = column.read(row);
      return value === undefined ? undefined : holds(read(value));
    },
  });

  if (operator === 'LIKE') return comparison(like(column, spelt[0] as string, types[0]));
  if (/^[<>]=?$/.test(operator)) {
    const literal = literals()[0] as Value;
    const isBound = column.field.type === 'id' && operator.startsWith('>');
    const above = isBound ? String(literal).slice(0, operator === '>' ? undefined : -1) : undefined;
    return { ...comparison(ordering(column, operator, literal)), above };
  }
  if (!['=', 'IN', '!=', '<>', 'NOT IN'].includes(operator)) throw unsupported(operator);
  // Unlike in SQL or a formula, null is a value like any other here: `Amount != 5` holds where there is no amount.
  const values = literals().flatMap((value) => formsOf(config, column, value));
  const equals = equalsOneOf(column, values);
  return operator === '=' || operator === 'IN' ? comparison(equals, values) : comparison((value) => !equals(value));
}
