import type { SalesforceSource } from '../../config/sections/sources/salesforce.ts';
import type { SourceType } from '../source-type.ts';

function unavailable(): never {
  throw new Error('This release cannot read from Salesforce.');
}

export const salesforceSource: SourceType<SalesforceSource> = { open: unavailable, sample: unavailable };
