import { randomUUID } from 'node:crypto';

/** A kind of record. `count` is how many of them the usual size has. */
export interface Deals {
  readonly count: number;
  readonly aRequest: number;
  readonly fields: Readonly<Record<string, unknown>>;
  fieldsOf(number: number): Record<string, unknown>;
}

export const DEALS_AN_ACCOUNT = 10;
export const WON = 'Closed Won';

const STAGES = [WON, 'Prospecting', 'Négociation', 'Closed Lost'];
const NOTES = [
  null,
  'Two crates of apples.',
  'Say "fragile" & <ring twice>\non the label',
  '来週までに納品してください',
];

/** Scattered like random IDs, and known without asking. */
export const idOf = (number: number): string =>
  `${(Math.imul(number, 0x9e3779b1) >>> 0).toString(16).padStart(8, '0')}-0000-4000-8000-000000000000`;
export const orderNumberOf = (number: number): string => `SO-${number}`;
export const accountOf = (number: number): string => idOf(Math.floor(number / DEALS_AN_ACCOUNT));
export const wonAmong = (count: number): number => Math.ceil(count / STAGES.length);

const FIELDS = {
  Name: 'text',
  StageName: 'text',
  Amount: 'number',
  CloseDate: 'date',
  Signed__c: 'datetime',
  OrderNumber__c: 'text',
  Description: 'text',
  AccountId: { type: 'id', references: 'Account' },
};

function fieldsOf(number: number): Record<string, unknown> {
  const signed = new Date(1.8e12 + number * 61_003).toISOString();
  return {
    Name: `Deal ${randomUUID().slice(0, 8 + (number % 20))}`,
    StageName: STAGES[number % STAGES.length],
    Amount: Math.round(Math.random() * 1e7) / 100,
    CloseDate: signed.slice(0, 10),
    Signed__c: signed,
    OrderNumber__c: orderNumberOf(number),
    Description: NOTES[(number % 7) % NOTES.length],
    AccountId: accountOf(number),
  };
}

const EXTRAS = Array.from({ length: 200 - Object.keys(FIELDS).length }, (_, index) => `Field${index}__c`);
const extras = (make: (index: number) => unknown): object =>
  Object.fromEntries(EXTRAS.map((name, index) => [name, make(index)]));

export const DEALS = {
  usual: { count: 25_000, aRequest: 200, fields: FIELDS, fieldsOf },
  wide: {
    count: 2000,
    aRequest: 200,
    fields: { ...FIELDS, ...extras((index) => (index % 2 ? 'number' : 'text')) },
    fieldsOf: (number) => ({ ...fieldsOf(number), ...extras((index) => (index % 2 ? number : `Value ${number}`)) }),
  },
  large: {
    count: 500,
    aRequest: 50,
    fields: FIELDS,
    fieldsOf: (number) => ({ ...fieldsOf(number), Description: ''.padEnd(50_000, randomUUID()) }),
  },
} satisfies Record<string, Deals>;
