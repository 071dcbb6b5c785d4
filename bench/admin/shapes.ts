import { randomUUID } from 'node:crypto';
import { nameOf, newOrder } from '../load.ts';

export interface Shape {
  /** At scale 1. */
  readonly rows: number;
  /** Those that it adds to the usual object's. */
  readonly fields?: Record<string, string>;
  make(number: number): Record<string, unknown>;
}

const usual = (number: number): Record<string, unknown> => (newOrder(number) as { fields: object }).fields as never;
const LONG_TEXT = ''.padEnd(50_000, 'Two crates of apples & pears. ');
const MANY = Array.from({ length: 200 }, (_, index) => `Field${index}__c`);

export const SHAPES: Record<string, Shape> = {
  usual: { rows: 100_000, make: usual },
  large: { rows: 1000, make: (number) => ({ ...usual(number), Description: LONG_TEXT }) },
  wide: {
    rows: 5000,
    fields: Object.fromEntries(MANY.map((name, index) => [name, index % 2 ? 'number' : 'text'])),
    make: (number) => ({
      Name: nameOf(number),
      OrderNumber__c: randomUUID(),
      ...Object.fromEntries(MANY.map((name, index) => [name, index % 2 ? number + index : `value ${number}`])),
    }),
  },
};
