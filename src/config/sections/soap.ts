import { z } from 'zod';
import type { SoapDestination } from '../destination.ts';
import type { Resolver } from '../resolver.ts';
import { section, text } from '../settings.ts';
import { valuesIn } from '../soap-call.ts';
import type { Given } from '../wsdl/mapper.ts';
import { resolveCall } from '../wsdl/operation.ts';
import { singlePolicyShape } from './delivery-policy.ts';
import { httpShape, resolveHttp, SECRET_NAME, wsSecuritySchema } from './http.ts';
import { type Basis, fieldsIn, requireDeleteMarker, sentObject } from './message-fields.ts';

const given: z.ZodType<Given> = z.lazy(() => z.union([z.string(), z.array(given), z.record(z.string(), given)]));

export const soapSchema = section({
  type: z.literal('soap'),
  ...httpShape,
  wsSecurity: wsSecuritySchema,
  object: sentObject,
  wsdl: text
    .refine((path) => !/^https?:/i.test(path), 'Must be a file. Save the WSDL beside the config.')
    .describe("The WSDL's file."),
  operation: text.describe('The operation to call.'),
  port: text.optional().describe("The WSDL's port. By default, the first that has the operation."),
  soapVersion: z.enum(['1.1', '1.2']).optional().describe('Picks a port by its version of SOAP.'),
  input: given.default('').describe("The request's content, as templates under the names of its elements."),
  soapHeaders: z
    .record(z.string(), given)
    .default({})
    .describe('The content of the header parts that the WSDL declares.'),
  expect: z.record(z.string(), z.string()).default({}).describe('The text that elements of the reply must have.'),
  ...singlePolicyShape,
});

export function resolveSoap(raw: z.output<typeof soapSchema>, basis: Basis, at: Resolver): SoapDestination | undefined {
  const { name, channel } = basis;
  const { object: _, wsdl, operation, port, soapVersion, input, soapHeaders, ...settings } = raw;
  const call = resolveCall({ wsdl: at.fullPath(wsdl), operation, port, soapVersion, input, soapHeaders }, channel, at);
  const http = resolveHttp({ ...settings, batchSize: 1 }, channel, at);
  if (!call) return undefined;
  if (!call.reply && Object.keys(raw.expect).length > 0) at.at('expect').mistake(`${operation} gives no reply.`);

  const [inHeader, inBody] = [valuesIn(call.header), valuesIn(call.body)];
  const fields = fieldsIn(...[...inHeader, ...inBody].map(({ template }) => template));
  requireDeleteMarker(basis, fields, 'Put {{ChangeType}} in the input', at.at('input'));
  const secrets = [...inHeader, ...inBody.filter((value) => SECRET_NAME.test(value.name))]
    .flatMap(({ template }) => template)
    .filter((part) => typeof part === 'string');
  return { ...http, name, channel, call, fields, secrets };
}
