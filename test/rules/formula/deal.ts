import { Names } from '../../../src/model/names.ts';
import { compileFormula } from '../../../src/rules/formula/compile.ts';

export const FIELDS = {
  Name: 'text',
  Stage: 'text',
  Amount: 'number',
  Quantity: 'integer',
  IsWon: 'boolean',
  CloseDate: 'date',
  Created: 'datetime',
  OwnerId: 'id',
};

export const deal = {
  kind: 'object',
  name: 'Deal',
  idStyle: 'uuid',
  keys: [],
  fields: new Names(Object.entries(FIELDS).map(([name, type]) => ({ name, type, required: false }))),
};

export function scopeOf(fields = {}, prior = fields) {
  return {
    field: (name) => fields[name] ?? null,
    prior: (name) => prior[name] ?? null,
    changed: (name) => fields[name] !== prior[name],
    isNew: false,
    now: Date.parse('2027-03-31T23:30:00.250Z'),
  };
}

export function evaluate(source, result, fields = {}) {
  return compileFormula(source, deal, result).evaluate(scopeOf(fields));
}
