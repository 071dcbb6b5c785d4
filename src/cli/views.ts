import type { Message } from '../client/index.ts';
import { toJson } from '../model/json.ts';
import type { OutputOf } from '../operations/table.ts';
import { relative, table } from './output.ts';

// What several commands show.

export function fieldsLine({ fields }: Pick<Message, 'fields'>): string {
  return Object.entries(fields)
    .map(([name, value]) => `${name}=${JSON.stringify(value)}`)
    .join(' ');
}

export function messageTable(messages: OutputOf<'listMessages'>['messages']): string[] {
  return table(messages, {
    id: (message) => message.id,
    destination: (message) => message.destination,
    record: (message) => message.record,
    state: (message) => message.state,
    attempts: (message) => message.attempts,
    'next try': (message) => relative(message.nextAttemptAt),
    reason: (message) => message.reason,
  });
}

export function destinationTable(destinations: OutputOf<'listDestinations'>['destinations']): string[] {
  return table(destinations, {
    destination: (destination) => destination.name,
    state: (destination) => destination.state,
    pending: (destination) => destination.pending,
    held: (destination) => destination.held,
    dead: (destination) => destination.dead,
    delivered: (destination) => destination.delivered,
    'oldest pending': (destination) => relative(destination.oldestPendingAt),
    'last error': ({ lastError }) => lastError && `${relative(lastError.at)}: ${lastError.reason}`,
  });
}

export function eventTable(events: OutputOf<'listEvents'>['events']): string[] {
  return table(events, {
    'replay id': (event) => String(event.replayId),
    published: (event) => event.publishedAt,
    change: (event) => event.change,
    id: (event) => event.id,
    fields: (event) => toJson(event.fields),
  });
}

export function setAsideTable(events: OutputOf<'listSetAsideEvents'>['events']): string[] {
  return table(events, {
    'replay id': (event) => String(event.replayId),
    published: (event) => event.publishedAt,
    change: (event) => event.change,
    id: (event) => event.id,
    reason: (event) => event.reason,
  });
}

export function sourceTable(sources: OutputOf<'listSources'>['sources']): string[] {
  return table(sources, {
    source: (source) => source.name,
    type: (source) => source.type,
    state: (source) => source.state,
    taken: (source) => source.taken,
    lag: (source) => source.lag,
    unread: (source) => source.unread,
    'last event': (source) => relative(source.lastEventAt),
  });
}
