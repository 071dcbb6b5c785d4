import type { Channel } from './channel.ts';
import { asSalesforceId } from './salesforce-id.ts';

/** Salesforce's reports and URLs show 15 characters of an ID that is stored with 18. */
export function storedId({ idStyle }: Channel, id: string): string {
  return (idStyle === 'salesforce' && asSalesforceId(id)) || id;
}
