import type { Channel, Field } from '../model/channel.ts';
import type { Milliseconds } from '../model/duration.ts';
import type { Callback } from './sections/callback.ts';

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
}

export interface OutboundMessageDestination extends DeliveryPolicy {
  readonly type: 'outbound-message';
  readonly channel: Channel;
  /** Its query and credentials are secrets. */
  readonly url: string;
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

export type Destination = OutboundMessageDestination | RuleEventDestination;

export const REPLAY_ID: Field = { name: 'ReplayId', type: 'integer', required: false };
export const CHANGE_TYPE: Field = { name: 'ChangeType', type: 'text', required: false };
