import { z } from 'zod';
import { RECORD_ID, type SalesforceDestination, type Template } from '../destination.ts';
import type { Resolver } from '../resolver.ts';
import { apiName, list, named, section, text } from '../settings.ts';
import { policyShape } from './delivery-policy.ts';
import { checkProxy, connectionShape } from './http.ts';
import { type Basis, fieldsIn, resolveTemplate, sentObject } from './message-fields.ts';
import { orgLoginShape, resolveOrgLogin } from './org-login.ts';

export const salesforceSchema = section({
  type: z.literal('salesforce'),
  ...orgLoginShape,
  ...connectionShape,
  object: sentObject,
  sobject: apiName.optional().describe("The org's name for the object, if it differs."),
  key: apiName
    .default(RECORD_ID.name)
    .describe("What finds the org's record: Id to update, or an external ID field to upsert."),
  fields: list(text).default([]).describe('The fields to write under the same name.'),
  map: named(apiName, z.string()).describe('A template for each other field of the org.'),
  ...policyShape,
});

type Raw = z.output<typeof salesforceSchema>;
type Column = SalesforceDestination['columns'][number];

const isNamed = (name: string) => (column: Column) => column.name.toLowerCase() === name.toLowerCase();

function resolveColumns(raw: Raw, { channel }: Basis, at: Resolver): Column[] {
  const same = at.at('fields').findAll(channel.fields, raw.fields, `field of ${channel.name}`);
  const listed = same.map((field): Column => ({ name: field.name, value: [field] }));
  const mapped = at.at('map').each(raw.map, (name, source, here): Column | undefined => {
    if (listed.some(isNamed(name))) return here.mistake('This is among the fields too. Keep one of them.');
    return { name, value: resolveTemplate(source, channel, here) };
  });
  return [...listed, ...mapped];
}

export function resolveSalesforce(raw: Raw, basis: Basis, at: Resolver): SalesforceDestination | undefined {
  const { name, channel } = basis;
  const { type, batchSize, concurrency, rateLimit, timeout, retry, proxy, maxReplySize } = raw;
  checkProxy(proxy, raw.loginUrl, at);
  const login = resolveOrgLogin(raw, at);

  const given = resolveColumns(raw, basis, at);
  const byId = raw.key.toLowerCase() === 'id';
  const ownField = byId ? RECORD_ID : channel.fields.get(raw.key);
  const keyValue: Template | undefined = given.find(isNamed(raw.key))?.value ?? (ownField && [ownField]);
  const others = given.filter((column) => !isNamed(raw.key)(column));
  if (others.length === 0) at.mistake('Name what to write to the org, in fields or in map.');
  if (!keyValue) return at.at('key').mistake(`${channel.name} has no such field. Give its value in map.`);

  const key = { name: byId ? RECORD_ID.name : raw.key, value: keyValue };
  const columns = [key, ...others];
  return (
    login && {
      ...{ type, name, channel, batchSize, concurrency, rateLimit, timeout, retry, proxy, maxReplySize },
      url: login.loginUrl,
      login,
      sobject: raw.sobject ?? channel.name,
      key,
      columns,
      fields: fieldsIn(...columns.map(({ value }) => value)),
    }
  );
}
