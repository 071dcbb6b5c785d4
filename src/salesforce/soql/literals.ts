import type { LiteralType } from '@jetstreamapp/soql-parser-js';
import type { Field } from '../../model/channel.ts';
import type { FieldTypeName } from '../../model/field-types.ts';
import type { Value } from '../../model/values.ts';
import { lowerCase } from '../../unicity/key-value.ts';
import { valueFor } from '../records/identifiers.ts';
import { SalesforceError } from '../salesforce-error.ts';
import { malformedQuery, unsupported } from './parse.ts';

const ESCAPES: Readonly<Record<string, string>> = { n: '\n', r: '\r', t: '\t', b: '\b', f: '\f' };
/** One character of a string, escaped or not. */
const CHARACTER = /\\u[\da-f]{4}|\\.|./gisu;

const SPELLINGS: Readonly<Record<FieldTypeName, readonly [example: string, ...LiteralType[]]>> = {
  text: ["'text in quotes'", 'STRING'],
  id: ["'an ID in quotes'", 'STRING'],
  number: ['12.5', 'INTEGER', 'DECIMAL'],
  integer: ['12', 'INTEGER', 'DECIMAL'],
  boolean: ['true', 'BOOLEAN'],
  date: ['2027-01-31', 'DATE'],
  datetime: ['2027-01-31T09:30:00Z', 'DATETIME'],
};
const SUPPORTED = new Set(Object.values(SPELLINGS).flatMap(([, ...types]) => types));

export const badFilter = (message: string): SalesforceError =>
  new SalesforceError(400, 'INVALID_QUERY_FILTER_OPERATOR', message);

function unescaped(character: string): string {
  if (!character.startsWith('\\')) return character;
  if (character.length === 6) return String.fromCharCode(Number.parseInt(character.slice(2), 16));
  const letter = character.slice(1);
  const meant = `'"\\%_`.includes(letter) ? letter : ESCAPES[letter.toLowerCase()];
  if (meant === undefined) throw malformedQuery(`${character} is not an escape. Write a backslash as \\\\.`);
  return meant;
}

/** The canonical value of a literal, as the parser spells it, that is compared with a field. */
export function literalValue(field: Field, spelt: string, type: LiteralType | undefined): Value {
  if (type === 'NULL') return null;
  if (type === 'APEX_BIND_VARIABLE') throw unsupported('bind variables');
  if (!type || !SUPPORTED.has(type)) throw unsupported(`the literal ${spelt}`);
  const [example, ...types] = SPELLINGS[field.type];
  if (!types.includes(type)) throw badFilter(`${field.name} must be compared with a value such as ${example}.`);
  const text = type === 'STRING' ? spelt.slice(1, -1).replace(CHARACTER, unescaped) : spelt;
  const readAs = field.type === 'integer' ? 'number' : field.type;
  return valueFor({ name: field.name, type: readAs }, text, 'INVALID_QUERY_FILTER_OPERATOR');
}

/** Tests text against a LIKE pattern, given with its quotes. The pieces between `%` are found in turn, so nothing backtracks. */
export function likeTest(spelt: string): (text: string) => boolean {
  const sources = ['^'];
  for (const character of spelt.slice(1, -1).match(CHARACTER) ?? []) {
    if (character === '%') sources.push('');
    else {
      const source = character === '_' ? '.' : lowerCase(unescaped(character)).replace(/[\\^$.*+?()[\]{}|]/, '\\$&');
      sources.push(sources.pop() + source);
    }
  }
  sources.push(`${sources.pop()}$`);
  const pieces = sources.filter(Boolean).map((source) => new RegExp(source, 'gsu'));
  return (text) => {
    const folded = lowerCase(text);
    let position = 0;
    return pieces.every((piece) => {
      piece.lastIndex = position;
      const isFound = piece.test(folded);
      position = piece.lastIndex;
      return isFound;
    });
  };
}
