import type { Channel } from '../../model/channel.ts';
import { isPlainObject, type Value } from '../../model/values.ts';
import { childNamed, childrenNamed } from '../../model/xml-tree.ts';
import { describe } from '../describe.ts';
import { userInfoXml } from '../login/soap-login.ts';
import { accessTo, objectNamed, requireAccess } from '../records/access.ts';
import { deletionsOf } from '../records/deletions.ts';
import { relationshipsOf } from '../records/relationships.ts';
import { retrieve, selectionOf } from '../records/retrieve.ts';
import { type Outcome, orRefusal, save, wasCreated } from '../records/save.ts';
import { creating, type Given, updating, upserting, type Write } from '../records/write.ts';
import { withinLimit } from '../refusals.ts';
import { SalesforceError } from '../salesforce-error.ts';
import { query, queryMore } from '../soql/query.ts';
import type { SoapCall, SoapRequest } from './call.ts';
import { readSObject } from './read-sobjects.ts';
import { pageXml, recordXml } from './record-xml.ts';
import { elements, textOf, xmlSafe } from './xml.ts';

const idsIn = ({ call }: SoapRequest): string[] => childrenNamed(call, 'ids').map(({ text }) => text);

/** An element for a value, or one for each of a list. Salesforce's types have their members in alphabetical order. */
function toXml(name: string, value: unknown): string {
  if (Array.isArray(value)) return value.map((item) => toXml(name, item)).join('');
  if (!isPlainObject(value)) return value === undefined ? '' : elements({ [name]: value as Value });
  const members = Object.keys(value)
    .sort()
    .map((member) => toXml(member, value[member]));
  return `<${name}>${members.join('')}</${name}>`;
}

/** Where the SOAP API has another name for a record's error than REST has. */
const SOAP_CODES: Readonly<Record<string, string>> = { NOT_FOUND: 'INVALID_CROSS_REFERENCE_KEY' };

function resultOf(outcome: Outcome): object {
  if (!(outcome instanceof SalesforceError)) return { id: outcome.id, success: true };
  const { errorCode, message, fields = [] } = outcome;
  const errors = {
    fields: fields.map(xmlSafe),
    message: xmlSafe(message),
    statusCode: SOAP_CODES[errorCode] ?? errorCode,
  };
  return { errors, id: null, success: false };
}

function saveAll(request: SoapRequest, writes: readonly (Write | SalesforceError)[]): Promise<Outcome[]> {
  return save(request, writes, /^(true|1)$/.test(textOf(childNamed(request.header, 'AllOrNoneHeader'), 'allOrNone')));
}

function saveSObjects(request: SoapRequest, writeOf: (channel: Channel, given: Given) => Write): Promise<Outcome[]> {
  const writes = withinLimit(childrenNamed(request.call, 'sObjects')).map((element) =>
    orRefusal(() => {
      const { channel, given } = readSObject(request, element);
      return writeOf(channel, given);
    }),
  );
  return saveAll(request, writes);
}

async function upsert(request: SoapRequest): Promise<string> {
  const field = textOf(request.call, 'externalIDFieldName');
  const outcomes = await saveSObjects(request, (channel, given) => upserting(channel, field, given));
  return toXml(
    'result',
    outcomes.map((outcome) => ({ ...resultOf(outcome), created: wasCreated(outcome) })),
  );
}

function querying(run: typeof query, argument: string): SoapCall {
  return async (request) => {
    const batchSize = textOf(childNamed(request.header, 'QueryOptions'), 'batchSize');
    const { page, warning } = await run(request, textOf(request.call, argument), batchSize);
    if (warning) request.setHeader('Warning', warning);
    return pageXml(request.api, 'result', page);
  };
}

async function retrieveRecords(request: SoapRequest): Promise<string> {
  const channel = objectNamed(request, textOf(request.call, 'sObjectType'));
  const selection = selectionOf(request, channel, textOf(request.call, 'fieldList').split(','));
  const rows = await retrieve(request, selection, idsIn(request));
  return rows.map((row) => recordXml(request.api, 'result', selection, row)).join('');
}

async function describeSObject(request: SoapRequest): Promise<string> {
  const channel = objectNamed(request, textOf(request.call, 'sObjectType'));
  const access = accessTo(request, channel);
  if (!access.write) requireAccess(request, channel, 'read');
  const { urls: _, ...description } = describe(channel, access, request.version, relationshipsOf(request, channel));
  return toXml('result', description);
}

const resultsXml = (outcomes: readonly Outcome[]): string => toXml('result', outcomes.map(resultOf));

/** The calls that need a session, by name. */
export const RECORD_CALLS: Readonly<Record<string, SoapCall>> = {
  retrieve: retrieveRecords,
  query: querying(query, 'queryString'),
  queryMore: querying(queryMore, 'queryLocator'),
  create: async (request) => resultsXml(await saveSObjects(request, creating)),
  update: async (request) => resultsXml(await saveSObjects(request, updating)),
  upsert,
  delete: async (request) => resultsXml(await saveAll(request, await deletionsOf(request, idsIn(request)))),
  getUserInfo: async ({ hub, caller }) => `<result>${userInfoXml(hub, caller)}</result>`,
  describeSObject,
};
