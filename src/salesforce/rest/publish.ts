import { EventReader } from '../../ingest/event-reader.ts';
import type { Channel } from '../../model/channel.ts';
import type { Event } from '../../model/event.ts';
import type { EventError } from '../../model/problem.ts';
import { derivedSalesforceId } from '../../model/salesforce-id.ts';
import { shown } from '../../model/values.ts';
import { groupBy } from '../../runtime/collections.ts';
import { hasRight, nameOf, publisherOf } from '../caller.ts';
import { orRefusal } from '../records/save.ts';
import { fieldError } from '../refusals.ts';
import { failedSave, rolledBack, SalesforceError, type SaveResult } from '../salesforce-error.ts';
import { collectionIn, givenIn, requireType, typeIn } from './collection.ts';
import { createRecords } from './record-writes.ts';
import { channelOf, type NewRecord, type RestReply, type RestRequest, type RestRoute } from './route.ts';

interface NewEvent {
  readonly channel: Channel;
  readonly event: Event;
}

/** As in Salesforce, it does not tell one event from another. */
const EVENT_ID = derivedSalesforceId('e00', 'event');

/** `EventUuid`, if it is given, is the event ID under which a repeat has no second effect. */
function readEvent({ hub, caller }: RestRequest, { channel, fields: given }: NewRecord): NewEvent {
  if (!hasRight(caller, 'publish', channel.name)) {
    const fix = caller.client ? `Add it to clients.${nameOf(caller)}.publish in the config.` : 'Log in as a client.';
    throw new SalesforceError(
      403,
      'INSUFFICIENT_ACCESS',
      `${nameOf(caller)} may not publish to ${channel.name}. ${fix}`,
    );
  }
  const { EventUuid: eventId, ...others } = given;
  const reader = new EventReader(channel, { by: publisherOf(caller) }, hub.clock.now());
  const event = reader.read({ eventId, fields: channel.fields.get('EventUuid') ? given : others }, 0);
  if (!event) throw fieldError(channel, reader.errors[0] as EventError);
  return { channel, event };
}

function enqueued({ eventId }: Event): SaveResult {
  return { id: EVENT_ID, success: true, errors: [{ statusCode: 'OPERATION_ENQUEUED', message: eventId, fields: [] }] };
}

async function publishOne(request: RestRequest): Promise<RestReply> {
  const read = readEvent(request, { channel: channelOf(request), fields: givenIn(request.body) });
  await request.publish(read.channel, [read.event]);
  const Location = `/services/data/v${request.version}/sobjects/${read.channel.name}/${EVENT_ID}`;
  return { status: 201, body: enqueued(read.event), headers: { Location } };
}

function readItem(request: RestRequest, item: unknown): NewEvent | NewRecord {
  const [fields, type] = [givenIn(item), requireType(typeIn(item))];
  const channel = request.hub.config.channels.get(type);
  if (!channel) throw new SalesforceError(400, 'INVALID_TYPE', `sObject type ${shown(type)} is not supported.`);
  return channel.kind === 'event' ? readEvent(request, { channel, fields }) : { channel, fields };
}

/** Events go last, because under `allOrNone` they can wait for the records' results but cannot be taken back. */
async function createMany(request: RestRequest): Promise<RestReply> {
  const { records: given, allOrNone } = collectionIn(request);
  const items = given.map((item) => orRefusal(() => readItem(request, item)));
  const results = new Map<unknown, SaveResult>();
  for (const item of items) if (item instanceof SalesforceError) results.set(item, failedSave(item));
  const mayGoOn = (): boolean => !allOrNone || [...results.values()].every(({ success }) => success);

  const records = items.filter((item): item is NewRecord => !(item instanceof SalesforceError || 'event' in item));
  if (records.length > 0 && mayGoOn()) {
    const saved = await createRecords(request, records, allOrNone);
    for (const [index, result] of saved.entries()) results.set(records[index], result);
  }
  if (mayGoOn()) {
    const events = items.filter((item) => 'event' in item);
    const runs = [...groupBy(events, ({ channel }) => channel)];
    await Promise.all(
      runs.map(([channel, run]) =>
        request.publish(
          channel,
          run.map(({ event }) => event),
        ),
      ),
    );
    for (const item of events) results.set(item, enqueued(item.event));
  }
  return { status: 200, body: items.map((item) => results.get(item) ?? failedSave(rolledBack())) };
}

export const PUBLISH_ROUTES: readonly RestRoute[] = [
  { method: 'POST', path: 'sobjects/{event}', handle: publishOne },
  { method: 'POST', path: 'composite/sobjects', handle: createMany },
];
