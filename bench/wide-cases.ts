import { randomUUID } from 'node:crypto';
import { type Case, warmFlood } from './cases.ts';
import type { Load } from './driver.ts';
import { nameOf, newOrder } from './load.ts';

const range = (length: number): number[] => Array.from({ length }, (_, index) => index);

function wide(name: string, title: string, load: Load, configure?: Case['configure']): Case {
  const target = 'a cost that grows no faster than the work';
  const measure: Case['measure'] = (driver) => warmFlood(driver, load, { events: load.events / 2 });
  return { name, title, target, hubOnly: true, baseline: 'usual', configure, measure };
}

function largeEvents(kilobytes: number): Case {
  const Description = ''.padEnd(kilobytes * 1000, 'Two crates of apples & pears. ');
  const make = (number: number): object => ({
    fields: { Name: nameOf(number), OrderNumber__c: randomUUID(), Description },
  });
  return wide(`size-${kilobytes}k`, `events of ${kilobytes} KB`, {
    events: 200_000 / kilobytes,
    perRequest: 1000 / kilobytes,
    make,
  });
}

function manyFields(count: number): Case {
  const names = range(count).map((index) => `Field${index}__c`);
  const make = (number: number): object => {
    const values = names.map((name, index) => [name, index % 2 ? number + index : `value ${number}`]);
    return { fields: { Name: nameOf(number), OrderNumber__c: randomUUID(), ...Object.fromEntries(values) } };
  };
  const load = { events: 2_000_000 / count, perRequest: 20_000 / count, make };
  return wide(`fields-${count}`, `an object of ${count} fields`, load, ({ objects }) => {
    Object.assign(
      objects.Opportunity?.fields ?? {},
      Object.fromEntries(names.map((name, index) => [name, index % 2 ? 'number' : 'text'])),
    );
  });
}

function manyChannels(count: number): Case {
  const names = range(count).map((index) => `Object${index}__c`);
  const load = { events: 200_000, perRequest: 100, objects: names };
  return wide(
    `channels-${count}`,
    `${count} objects, each with a destination, 100 events a request`,
    load,
    ({ objects, destinations, rules }) => {
      for (const object of names) {
        Object.assign(objects, { [object]: objects.Opportunity });
        destinations[object] = { ...destinations.erp0, object };
        rules[object] = { object, send: [object] };
      }
    },
  );
}

function manyRules(count: number): Case {
  return wide(
    `rules-${count}`,
    `${count} more rules, none of which holds`,
    { events: 10_000_000 / count, make: newOrder },
    ({ rules }) => {
      for (const index of range(count)) {
        rules[`rule${index}`] = {
          object: 'Opportunity',
          when: `Amount > ${index} && StageName = "Stage ${index}"`,
          send: ['erp0'],
        };
      }
    },
  );
}

export const WIDE_CASES: readonly Case[] = [
  ...[50, 500].map(largeEvents),
  ...[200, 2000].map(manyFields),
  ...[200, 2000].map(manyChannels),
  ...[100, 1000].map(manyRules),
];
