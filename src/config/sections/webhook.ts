import { z } from 'zod';
import { ALERTS } from '../../model/alert.ts';
import { messageOf } from '../../model/problem.ts';
import { unique } from '../../runtime/collections.ts';
import type { Template, WebhookDestination } from '../destination.ts';
import type { Resolver } from '../resolver.ts';
import { section, text } from '../settings.ts';
import { batchSize, singlePolicyShape } from './delivery-policy.ts';
import { httpShape, resolveHttp, SECRET_NAME } from './http.ts';
import {
  type Basis,
  fieldsIn,
  messageFields,
  requireDeleteMarker,
  resolveTemplate,
  sentFields,
  sentObject,
} from './message-fields.ts';

/** The kinds of text in which the hub knows how to keep a value from meaning anything. */
const FORMATS = {
  json: /^application\/([\w.-]+\+)?json(;[ -~]*)?$/i,
  form: /^application\/x-www-form-urlencoded(;[ -~]*)?$/i,
  text: /^text\/plain(;[ -~]*)?$/i,
};
type Format = keyof typeof FORMATS;

const formatOf = (contentType: string): Format | undefined =>
  (Object.keys(FORMATS) as Format[]).find((format) => FORMATS[format].test(contentType));

export const webhookSchema = section({
  type: z.literal('webhook'),
  ...httpShape,
  object: sentObject.default(ALERTS.name),
  method: z.enum(['POST', 'PUT', 'PATCH', 'DELETE']).default('POST').describe('The HTTP method.'),
  fields: sentFields,
  body: z
    .string(`Must be text. Put single quotes round JSON: '{"text": "{{Name}}"}'`)
    .optional()
    .describe('A template for the body, in place of the usual JSON.'),
  contentType: text
    .refine(formatOf, 'Must be application/json, application/x-www-form-urlencoded or text/plain.')
    .default('application/json')
    .describe("The body's type: JSON, a form or text/plain."),
  escape: z
    .enum(['slack', 'none'])
    .optional()
    .describe('How values are made harmless. By default, slack at slack.com.'),
  batchSize: batchSize.default(1),
  ...singlePolicyShape,
});

type Raw = z.output<typeof webhookSchema>;

/** Finds the fields that stand outside strings, and checks that the text is JSON whatever the values are. */
function bareFields(template: Template, at: Resolver): Set<number> {
  const bare = new Set<number>();
  let json = '';
  for (const [index, part] of template.entries()) {
    const isBare = typeof part !== 'string' && !json.replace(/"([^"\\]|\\.)*"/gs, '').includes('"');
    if (isBare) bare.add(index);
    json += typeof part === 'string' ? part : isBare ? 'null' : '?';
  }
  try {
    JSON.parse(json);
  } catch (error) {
    // The parser's message may quote the text, which may hold a key.
    const cause = messageOf(error).replace(/, (\.\.\.)?".*$/s, '');
    at.mistake(`This is not JSON (${cause}). For other text, set contentType.`);
  }
  return bare;
}

function resolveBody(raw: Raw, format: Format, { channel }: Basis, at: Resolver): WebhookDestination['body'] {
  if (raw.body === undefined) {
    if (format !== 'json') at.at('contentType').mistake('This needs a body.');
    const chosen =
      raw.fields && at.at('fields').findAll(messageFields(channel), raw.fields, `field of ${channel.name}`);
    return { data: chosen ?? channel.fields.all };
  }
  if (raw.fields) at.at('fields').mistake('The body names its own fields. Remove these.');
  if (raw.batchSize > 1 && (format !== 'json' || !raw.body.trim()))
    at.at('batchSize').mistake('Only JSON goes in batches.');
  const template = resolveTemplate(format === 'text' ? raw.body : raw.body.trim(), channel, at.at('body'));
  return {
    template,
    bare: format === 'json' && template.length > 0 ? bareFields(template, at.at('body')) : new Set(),
    escape: raw.escape ?? (/(^|\.)slack(-gov)?\.com$/.test(new URL(raw.url).hostname) ? 'slack' : 'none'),
  };
}

/** Some services take their key in the body: `"routing_key": "…"` or `token=…`. */
function secretsIn(body = ''): string[] {
  const pairs = [...body.matchAll(/([\w-]+)(?:"\s*:\s*"|=)([^"&{\s]+)/g)];
  return pairs.flatMap(([, name = '', value = '']) => (SECRET_NAME.test(name) ? [value] : []));
}

function resolveTarget({ url, batchSize }: Raw, { channel }: Basis, at: Resolver): Template | undefined {
  const [, origin = '', target = ''] = /^(\w+:\/*[^/?#]*)([^#]*)/.exec(url) ?? [];
  if (origin.includes('{{')) return at.mistake('A field may stand only in the path or the query.');
  if (!target.includes('{{')) return undefined;
  if (batchSize > 1) at.mistake('A field in the url needs batchSize: 1.');
  return resolveTemplate(target.replace(/^\?/, '/?'), channel, at);
}

export function resolveWebhook(raw: Raw, basis: Basis, at: Resolver): WebhookDestination {
  const { object: _, escape: __, ...settings } = resolveHttp(raw, basis.channel, at);
  const format = formatOf(raw.contentType) as Format;
  const body = resolveBody(raw, format, basis, at);
  const target = resolveTarget(raw, basis, at.at('url'));
  const fields = unique([...('data' in body ? body.data : fieldsIn(body.template)), ...fieldsIn(target ?? [])]);
  if ('template' in body) {
    const inHeaders = fieldsIn(...(settings.headers ?? []).map(({ value }) => value));
    requireDeleteMarker(basis, [...fields, ...inHeaders], 'Put {{ChangeType}} in the body', at.at('body'));
  }
  return {
    ...settings,
    name: basis.name,
    channel: basis.channel,
    secretPath: true,
    secrets: secretsIn(raw.body),
    format,
    body,
    target,
    fields,
  };
}
