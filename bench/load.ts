import { randomUUID } from 'node:crypto';

/** Each event carries its number in a field, behind this mark, so that a listener finds it without parsing. */
export const MARK = '~#';
export const DIGITS = 8;

const EVENT_BYTES = 200;
export const HOT_RECORDS = 20_000;

/** Makes the event with this number. A trial numbers its events from 0. */
export type EventMaker = (number: number) => object;

export const nameOf = (number: number): string => `Order ${MARK}${String(number).padStart(DIGITS, '0')}`;
const amountOf = (number: number): number => 1000.5 + (number % 9000);

function fieldsOf(number: number, Description: string): object {
  const OrderNumber__c = randomUUID();
  return { Name: nameOf(number), StageName: 'Closed Won', Amount: amountOf(number), OrderNumber__c, Description };
}

const PADDING = ''.padEnd(EVENT_BYTES - JSON.stringify({ fields: fieldsOf(0, '') }).length, 'Two crates of apples. ');

/** 200 bytes with one random unique key. */
export const newOrder: EventMaker = (number) => ({ fields: fieldsOf(number, PADDING) });

export const orderWithIds: EventMaker = (number) => ({ id: randomUUID(), eventId: randomUUID(), ...newOrder(number) });

/** Creates a fixed number of records, and from then on updates one of them at random. */
export function hotOrders(scale: number): EventMaker {
  const records = Math.ceil(HOT_RECORDS * Math.min(scale, 1));
  const ids: string[] = [];
  return (number) => {
    if (ids.length < records) {
      ids.push(randomUUID());
      return { id: ids.at(-1), ...newOrder(number) };
    }
    const id = ids[Math.floor(Math.random() * records)];
    return { change: 'update', id, fields: { Name: nameOf(number), Amount: amountOf(number) } };
  };
}
