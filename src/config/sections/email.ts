import { unescape as percentDecoded } from 'node:querystring';
import { z } from 'zod';
import { ALERTS } from '../../model/alert.ts';
import type { Channel } from '../../model/channel.ts';
import { isLoopback } from '../../model/loopback.ts';
import type { EmailDestination } from '../destination.ts';
import type { Resolver } from '../resolver.ts';
import { list, nonEmptyList, section, text } from '../settings.ts';
import { concurrency, singlePolicyShape } from './delivery-policy.ts';
import { type Basis, fieldsIn, requireDeleteMarker, resolveTemplate, sentObject } from './message-fields.ts';
import { optionalTlsSchema, resolveTls } from './tls.ts';

const ADDRESS = /[^\s<>@,;{}]+@[^\s<>@,;{}]+/.source;
const address = z
  .string()
  .regex(
    new RegExp(`^(${ADDRESS}|("[^"\\r\\n]*" *|[^<>,;:"\\r\\n]*)<${ADDRESS}>)$`),
    'Must be one address, such as ann@example.com or Ann Lee <ann@example.com>.',
  );

export const emailSchema = section({
  type: z.literal('email'),
  url: z
    .url({ protocol: /^smtps?$/, hostname: /./, error: 'Must be a URL such as smtp://mail.example.com:587.' })
    .meta({ kind: 'URL' })
    .describe('The mail server, as smtp://host:587 or smtps://host:465.'),
  object: sentObject.default(ALERTS.name),
  auth: section({ username: text.describe("The user's name."), password: text.describe("The user's password.") })
    .optional()
    .describe('The login at the mail server.'),
  tls: optionalTlsSchema,
  from: address.describe("The sender's address."),
  to: nonEmptyList(address).describe('The recipients.'),
  cc: list(address).default([]).describe('Who gets a copy.'),
  subject: text.optional().describe('A template for the subject.'),
  text: text.optional().describe('A template for the plain text. By default, the alert or the fields.'),
  ...singlePolicyShape,
  // Mail services allow few connections at once.
  concurrency: concurrency.default(2),
});

function usualWording(channel: Channel): { subject: string; text: string } {
  if (channel === ALERTS) return { subject: 'Postrider: {{Kind__c}}, {{Subject__c}}', text: '{{Text__c}}' };
  return {
    subject: `${channel.name} {{Id}}${channel.kind === 'object' ? ': {{ChangeType}}' : ''}`,
    text: channel.fields.all.map(({ name }) => `${name}: {{${name}}}`).join('\n'),
  };
}

export function resolveEmail(raw: z.output<typeof emailSchema>, basis: Basis, at: Resolver): EmailDestination {
  const { object: _, auth, tls, ...settings } = raw;
  const { name, channel } = basis;
  const { protocol, hostname, port, username, password, pathname, search } = new URL(raw.url);
  const direct = protocol === 'smtps:';
  if (pathname.length > 1 || search) at.at('url').mistake('Must end with the host or the port.');
  if (direct && tls === 'false') at.at('tls').mistake('smtps:// always uses TLS. Use smtp://, or remove this.');
  if (auth && username) at.at('auth').mistake('The url has credentials too. Keep one of them.');
  const plain = tls === 'false' || (!tls && !direct && isLoopback(hostname));

  const wording = usualWording(channel);
  const subject = resolveTemplate(raw.subject ?? wording.subject, channel, at.at('subject'));
  const body = resolveTemplate(raw.text ?? wording.text, channel, at.at('text'));
  const fields = fieldsIn(subject, body);
  requireDeleteMarker(basis, fields, 'Put {{ChangeType}} in the subject or the text', at.at('subject'));
  return {
    ...settings,
    name,
    channel,
    url: `${protocol}//${hostname}:${port || (direct ? 465 : 587)}`,
    login: username ? { username: percentDecoded(username), password: percentDecoded(password) } : auth,
    tls: plain ? undefined : resolveTls(tls ?? {}, at.at('tls')),
    batchSize: 1,
    subject,
    text: body,
    fields,
  };
}
