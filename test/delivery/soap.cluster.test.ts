import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { transportWith } from '../support/destinations.ts';
import { scriptedServer } from '../support/http-server.ts';
import { AWKWARD_VALUES } from '../support/outbound-messages.ts';
import { placed, placeOrder, wsdlFile } from '../support/soap-orders.ts';

test('libxml2 finds every request valid against the schema', async () => {
  const { url, requests } = await scriptedServer((response) => response.end(placed()));
  const { send } = await transportWith(placeOrder({ url }, { Parent: { Key: 'p', Title: '', Due: '2027-01-31' } }));
  // libxml2 reads no decimal of more than 24 digits.
  const records = [...AWKWARD_VALUES.slice(1), { Amount: 1e-9 }, {}];
  for (const values of records) await send(values);
  expect(requests).toHaveLength(records.length);

  for (const { body } of requests) {
    const input = /<PlaceOrder.*<\/PlaceOrder>/s
      .exec(body)[0]
      .replace(' ', ' xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" ');
    const { stderr } = spawnSync('xmllint', ['--noout', '--nonet', '--schema', wsdlFile('orders.xsd'), '-'], { input });
    expect(String(stderr)).toBe('- validates\n');
  }
});
