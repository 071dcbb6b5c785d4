import type { Channel } from './channel.ts';
import { Names } from './names.ts';

export interface Alert {
  readonly kind:
    | 'duplicate'
    | 'set-aside'
    | 'held'
    | 'dead-letter'
    | 'destination-down'
    | 'destination-up'
    | 'stalled'
    | 'source-gap';
  /** The object, destination, loop or source that it is about. */
  readonly subject: string;
  readonly text: string;
  readonly count?: number;
}

/** The built-in channel of alerts. */
export const ALERTS: Channel = {
  kind: 'event',
  name: 'Postrider_Alert__e',
  idStyle: 'uuid',
  keys: [],
  orderBy: 'Subject__c',
  fields: new Names([
    { name: 'Kind__c', type: 'text', required: true },
    { name: 'Subject__c', type: 'text', required: true },
    { name: 'Text__c', type: 'text', required: true },
    { name: 'Count__c', type: 'integer', required: false },
  ]),
};
