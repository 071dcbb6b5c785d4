import type { IncomingHttpHeaders } from 'node:http';
import type { Channel } from '../../model/channel.ts';
import type { Event } from '../../model/event.ts';
import type { Services } from '../../services/services.ts';
import type { Caller } from '../caller.ts';
import type { SalesforceError } from '../salesforce-error.ts';

/** What the subrequests of a composite request share with it. */
export interface RestContext {
  readonly hub: Services;
  readonly caller: Caller;
  readonly headers: IncomingHttpHeaders;
  /** Logs platform events. A composite request puts that off until its end. */
  publish(channel: Channel, events: readonly Event[]): Promise<unknown>;
}

export interface RestRequest extends RestContext {
  /** Such as `66.0`. */
  readonly version: string;
  /** Decoded. */
  readonly params: Readonly<Record<string, string>>;
  readonly query: URLSearchParams;
  /** As `parseJson` gives it, or undefined if there is none. */
  readonly body: unknown;
}

export interface RestReply {
  readonly status: number;
  /** Written by `toJson`, so it may hold `RawJson`. */
  readonly body?: unknown;
  readonly headers?: Readonly<Record<string, string>>;
}

export interface RestRoute {
  readonly method: 'GET' | 'POST' | 'PATCH' | 'DELETE';
  /**
   * What follows `/services/data/v66.0/`, such as `sobjects/{object}/{id}`. `{object}` matches only an object's name,
   * `{event}` an event type's and `{channel}` either; each is given in `params` as it was declared.
   */
  readonly path: string;
  /** Refuses by throwing a `SalesforceError` or a `Problem`. */
  handle(request: RestRequest): RestReply | Promise<RestReply>;
}

/** One item of a `POST composite/sobjects`. */
export interface NewRecord {
  readonly channel: Channel;
  /** Unchecked, and without `attributes`. */
  readonly fields: Readonly<Record<string, unknown>>;
}

export function errorReply({ status, message, errorCode, fields }: SalesforceError): RestReply {
  return { status, body: [{ message, errorCode, fields }] };
}

/** The channel that the route's `{object}`, `{event}` or `{channel}` matched. */
export function channelOf({ hub, params }: RestRequest): Channel {
  return hub.config.channels.get(params.object ?? params.event ?? params.channel ?? '') as Channel;
}
