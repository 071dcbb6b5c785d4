import { z } from 'zod';
import type { Resolver } from '../../resolver.ts';
import { section } from '../../settings.ts';
import type { SourceContext } from '../sources.ts';
import type { SourceBase } from './field-mapping.ts';

export const salesforceSourceSchema = section({ type: z.literal('salesforce') });

export interface SalesforceSource extends SourceBase {
  readonly type: 'salesforce';
}

export function resolveSalesforceSource(
  _name: string,
  _raw: z.output<typeof salesforceSourceSchema>,
  _context: SourceContext,
  at: Resolver,
): SalesforceSource | undefined {
  return at.mistake('This release cannot read a Salesforce org.');
}
