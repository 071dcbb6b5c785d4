import type { Channel } from '../../model/channel.ts';
import type { Event } from '../../model/event.ts';
import { FIELD_TYPES } from '../../model/field-types.ts';
import { jsonLiteral as json } from '../../model/json.ts';
import type { Fields } from '../../model/values.ts';
import type { AcceptedEvent } from '../../subscriber/accepted-events.ts';
import { userIdOf } from '../caller.ts';
import { schemaIdOf } from '../event-schema.ts';
import { API_VERSION } from '../exchange.ts';

/** Gives an event's Bayeux message under a replay ID, or nothing if it changed nothing. */
export type PayloadWriter = (accepted: AcceptedEvent, replayId: number) => string | undefined;

interface Column {
  readonly name: string;
  /** A member of a JSON object, after a comma. */
  write(fields: Fields): string;
}

/** Neighbouring events mostly have one time and one publisher. */
function rememberLast<Key>(work: (key: Key) => string): (key: Key) => string {
  let last: { key: Key; result: string } | undefined;
  return (key) => {
    if (last === undefined || last.key !== key) last = { key, result: work(key) };
    return last.result;
  };
}

function columnsOf({ fields }: Channel): Column[] {
  return fields.all.map(({ name, type }) => {
    const label = `,"${name}":`;
    const literal = FIELD_TYPES[type].json;
    return {
      name,
      write(values) {
        const value = values[name] ?? null;
        return label + (value === null ? 'null' : literal(value));
      },
    };
  });
}

function platformEventWriter(channel: Channel, head: string): PayloadWriter {
  const columns = columnsOf(channel).filter(({ name }) => name !== 'CreatedDate' && name !== 'CreatedById');
  const dateAt = rememberLast((time: number) => json(new Date(time)));
  const userOf = rememberLast((by: string) => json(userIdOf(by)));
  const tail = `,"EventApiName":"${channel.name}"}}}`;
  return ({ event: { fields, time, origin, eventId } }, replayId) => {
    // An event type that declares these two keeps the values of the org that it came from.
    const date = fields.CreatedDate ? json(fields.CreatedDate) : dateAt(time);
    const user = fields.CreatedById ? json(fields.CreatedById) : userOf(origin.by);
    let message = `${head}"CreatedDate":${date},"CreatedById":${user}`;
    for (const column of columns) message += column.write(fields);
    return `${message}},"event":{"replayId":${replayId},"EventUuid":${json(eventId)}${tail}`;
  };
}

function changeEventWriter(channel: Channel, head: string): PayloadWriter {
  const columns = columnsOf(channel);
  const byName = new Map(columns.map((column) => [column.name, column]));
  const userOf = rememberLast(userIdOf);
  const originOf = rememberLast(
    (by: string) => `com/salesforce/api/rest/${API_VERSION}.0;client=${by.replace(/^\w+:/, '')}`,
  );

  /** The members of the header that say who made the change and when: the org's own, if it came from one. */
  const commitOf = ({ origin: { by, header }, eventId, time }: Event, replayId: number): string =>
    `"changeOrigin":${json(header?.changeOrigin ?? originOf(by))},"transactionKey":${json(header?.transactionKey ?? eventId)},` +
    `"sequenceNumber":${json(header?.sequenceNumber ?? 1)},"commitTimestamp":${json(header?.commitTimestamp ?? time)},` +
    `"commitNumber":${json(header?.commitNumber ?? replayId)},"commitUser":${json(header?.commitUser ?? userOf(by))}`;

  return ({ event, note, replayId: ownId }, replayId) => {
    const fields = note?.fields ?? event.fields;
    const change = note?.change ?? 'CREATE';
    const changed = note?.change === 'UPDATE' ? note.changed.filter((name) => byName.has(name)) : [];
    if (change === 'UPDATE' && changed.length === 0) return undefined;

    let message =
      `${head}"ChangeEventHeader":{"entityName":"${channel.name}","recordIds":[${json(event.id)}],"changeType":"${change}",` +
      `${commitOf(event, ownId)},"changedFields":${json(changed)}}`;
    for (const name of changed) message += (byName.get(name) as Column).write(fields);
    if (change === 'CREATE' || change === 'UNDELETE') {
      for (const column of columns) if ((fields[column.name] ?? null) !== null) message += column.write(fields);
    }
    return `${message}},"event":{"replayId":${replayId}}}}`;
  };
}

/** Writes a channel's events for the Bayeux channel `name`. All that does not depend on the event is worked out once. */
export function payloadWriter(channel: Channel, name: string): PayloadWriter {
  const head = `{"channel":"${name}","data":{"schema":"${schemaIdOf(channel)}","payload":{`;
  return channel.kind === 'event' ? platformEventWriter(channel, head) : changeEventWriter(channel, head);
}
