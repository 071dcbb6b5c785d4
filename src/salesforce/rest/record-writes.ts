import type { Channel } from '../../model/channel.ts';
import { shown } from '../../model/values.ts';
import { deletionsOf } from '../records/deletions.ts';
import { isIdName, keyOn } from '../records/identifiers.ts';
import { idByKey } from '../records/retrieve.ts';
import { type Outcome, orRefusal, type Saved, save, saveResult, wasCreated } from '../records/save.ts';
import { creating, deleting, type Given, updating, upserting, type Write, writable } from '../records/write.ts';
import { notFound, SalesforceError, type SaveResult } from '../salesforce-error.ts';
import { collectionIn, givenIn, requireType, typeIn } from './collection.ts';
import { recordUrl } from './record-json.ts';
import { listIn } from './record-reads.ts';
import { channelOf, type NewRecord, type RestReply, type RestRequest, type RestRoute } from './route.ts';

/** Before this version, an upsert that updates has no body in its answer. */
const FIRST_WITH_CREATED = 46;

const objectOf = (request: RestRequest): Channel => writable(request, channelOf(request).name);

async function saveOne(request: RestRequest, write: Write): Promise<Saved> {
  const [outcome] = await save(request, [write]);
  if (outcome instanceof SalesforceError) throw outcome;
  return outcome as Saved;
}

async function saveQuietly(request: RestRequest, write: Write): Promise<RestReply> {
  await saveOne(request, write);
  return { status: 204 };
}

function createdReply(request: RestRequest, saved: Saved, more?: object): RestReply {
  const Location = recordUrl(request.version, channelOf(request).name, saved.id);
  return { status: 201, body: { ...saveResult(saved), ...more }, headers: { Location } };
}

async function createOne(request: RestRequest): Promise<RestReply> {
  return createdReply(request, await saveOne(request, creating(objectOf(request), givenIn(request.body))));
}

async function upsertOne(request: RestRequest): Promise<RestReply> {
  const { field = '', value } = request.params;
  const mayCreate = request.query.get('updateOnly') !== 'true';
  const saved = await saveOne(request, upserting(objectOf(request), field, givenIn(request.body), value, mayCreate));
  if (saved.created) return createdReply(request, saved, { created: true });
  if (Number(request.version) < FIRST_WITH_CREATED) return { status: 204 };
  return { status: 200, body: { ...saveResult(saved), created: false } };
}

async function deleteOne(request: RestRequest): Promise<RestReply> {
  const { field = 'Id', value = '' } = request.params;
  const channel = objectOf(request);
  const id = await idByKey(request, channel, field, value);
  if (id === undefined) throw notFound();
  return saveQuietly(request, deleting(channel, id));
}

/** Saves the records of a collection. `read` is given each one's `attributes.type`, if it has one. */
function saveMany(request: RestRequest, read: (type: string | undefined, given: Given) => Write): Promise<Outcome[]> {
  const { records, allOrNone } = collectionIn(request);
  const writes = records.map((item) => orRefusal(() => read(typeIn(item), givenIn(item))));
  return save(request, writes, allOrNone);
}

async function updateMany(request: RestRequest): Promise<RestReply> {
  const outcomes = await saveMany(request, (type, given) => updating(writable(request, requireType(type)), given));
  return { status: 200, body: outcomes.map(saveResult) };
}

async function upsertMany(request: RestRequest): Promise<RestReply> {
  const { field = '' } = request.params;
  const channel = objectOf(request);
  if (!isIdName(field)) keyOn(channel, field);
  const outcomes = await saveMany(request, (type = channel.name, given) => {
    if (type.toLowerCase() === channel.name.toLowerCase()) return upserting(channel, field, given);
    throw new SalesforceError(400, 'INVALID_TYPE', `The URL is for ${channel.name}, not for ${shown(type)}.`);
  });
  return { status: 200, body: outcomes.map((outcome) => ({ ...saveResult(outcome), created: wasCreated(outcome) })) };
}

async function deleteMany(request: RestRequest): Promise<RestReply> {
  const writes = await deletionsOf(request, listIn(request, 'ids'));
  return {
    status: 200,
    body: (await save(request, writes, request.query.get('allOrNone') === 'true')).map(saveResult),
  };
}

/** Creates the records of objects in a `POST composite/sobjects`, and gives a result for each, in order. */
export async function createRecords(
  request: RestRequest,
  records: readonly NewRecord[],
  allOrNone: boolean,
): Promise<SaveResult[]> {
  const writes = records.map(({ channel, fields }) =>
    orRefusal(() => creating(writable(request, channel.name), fields)),
  );
  return (await save(request, writes, allOrNone)).map(saveResult);
}

export const WRITE_ROUTES: readonly RestRoute[] = [
  { method: 'POST', path: 'sobjects/{object}', handle: createOne },
  { method: 'POST', path: 'sobjects/{object}/Id', handle: createOne },
  {
    method: 'PATCH',
    path: 'sobjects/{object}/{value}',
    handle: (request) => saveQuietly(request, updating(objectOf(request), givenIn(request.body), request.params.value)),
  },
  { method: 'PATCH', path: 'sobjects/{object}/{field}/{value}', handle: upsertOne },
  { method: 'DELETE', path: 'sobjects/{object}/{value}', handle: deleteOne },
  { method: 'DELETE', path: 'sobjects/{object}/{field}/{value}', handle: deleteOne },
  { method: 'PATCH', path: 'composite/sobjects', handle: updateMany },
  { method: 'PATCH', path: 'composite/sobjects/{object}/{field}', handle: upsertMany },
  { method: 'DELETE', path: 'composite/sobjects', handle: deleteMany },
];
