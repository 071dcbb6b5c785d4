import type { Channel, Field } from '../model/channel.ts';
import type { Milliseconds } from '../model/duration.ts';
import type { TlsFiles } from './config.ts';
import type { HttpSettings } from './http-settings.ts';
import type { Callback } from './sections/callback.ts';
import type { OrgLogin } from './sections/org-login.ts';
import type { SoapCall } from './soap-call.ts';

export interface RetryPolicy {
  readonly first: Milliseconds;
  readonly max: Milliseconds;
  readonly deadline: Milliseconds;
}

/** What the dispatcher needs to know of any destination. */
export interface DeliveryPolicy {
  readonly name: string;
  readonly batchSize: number;
  readonly concurrency: number;
  readonly timeout: Milliseconds;
  readonly retry: RetryPolicy;
  /** At most `count` requests start in any span of `per`. */
  readonly rateLimit?: { readonly count: number; readonly per: Milliseconds };
}

/** Fixed text, and the fields whose values go between. */
export type Template = readonly (string | Field)[];

/** The field, if the template is that and nothing else. Its value then keeps its type. */
export function loneField([first, ...rest]: Template): Field | undefined {
  return rest.length === 0 && typeof first === 'object' ? first : undefined;
}

interface Declared extends DeliveryPolicy {
  readonly channel: Channel;
  /** Every field that a message uses outside its headers. Those that are not the channel's come from the message, not from the record. */
  readonly fields: readonly Field[];
}

export interface Login {
  readonly username: string;
  readonly password: string;
}

export interface OutboundMessageDestination extends DeliveryPolicy, HttpSettings {
  readonly type: 'outbound-message';
  readonly channel: Channel;
  /** Without `Id`. It may hold `REPLAY_ID` and `CHANGE_TYPE`, which come from the message, not from the record. */
  readonly fields: readonly Field[];
  /** The field whose value is sent as `Id`, in place of the record's ID. */
  readonly idField?: Field;
  readonly actionId: string;
  /** The version in the callback URLs, such as `66.0`. */
  readonly apiVersion: string;
  readonly callback?: Callback;
}

/** The built-in destination of a rule that publishes a platform event. */
export interface RuleEventDestination extends DeliveryPolicy {
  readonly type: 'rule-event';
  readonly channel: Channel;
  readonly event: Channel;
}

export interface WebhookDestination extends Declared, HttpSettings {
  readonly type: 'webhook';
  readonly method: 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** The URL's path and query, if they have fields in them. */
  readonly target?: Template;
  readonly format: 'json' | 'form' | 'text';
  readonly contentType: string;
  /** The hub's own JSON with these fields, or the user's text. `bare` holds the places of fields outside JSON strings. */
  readonly body:
    | { readonly data: readonly Field[] }
    | { readonly template: Template; readonly bare: ReadonlySet<number>; readonly escape: 'slack' | 'none' };
}

export interface SoapDestination extends Declared, HttpSettings {
  readonly type: 'soap';
  readonly call: SoapCall;
  /** The text that these elements of the reply must have. */
  readonly expect: Readonly<Record<string, string>>;
}

export interface SalesforceDestination extends Declared, Pick<HttpSettings, 'url' | 'proxy' | 'maxReplySize'> {
  readonly type: 'salesforce';
  readonly login: OrgLogin;
  readonly sobject: string;
  /** The org's fields, and their values. */
  readonly columns: readonly { readonly name: string; readonly value: Template }[];
  /** The column by which the org finds the record: `Id` for an update, and an external ID for an upsert. */
  readonly key: SalesforceDestination['columns'][number];
}

export interface EmailDestination extends Declared {
  readonly type: 'email';
  /** `smtp://` or `smtps://`, with the port and without credentials. */
  readonly url: string;
  readonly login?: Login;
  /** Absent when the mail goes in plain text. */
  readonly tls?: TlsFiles;
  readonly from: string;
  readonly to: readonly string[];
  readonly cc: readonly string[];
  readonly subject: Template;
  readonly text: Template;
}

/** One that the config names under `destinations`. */
export type DeclaredDestination =
  OutboundMessageDestination | WebhookDestination | SoapDestination | SalesforceDestination | EmailDestination;

export type Destination = DeclaredDestination | RuleEventDestination;

export const RECORD_ID: Field = { name: 'Id', type: 'id', required: true };
export const NOTIFICATION_ID: Field = { name: 'NotificationId', type: 'text', required: true };
export const REPLAY_ID: Field = { name: 'ReplayId', type: 'integer', required: false };
export const CHANGE_TYPE: Field = { name: 'ChangeType', type: 'text', required: false };
