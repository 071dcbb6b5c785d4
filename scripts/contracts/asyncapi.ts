import type { z } from 'zod';
import { ALERTS } from '../../src/model/alert.ts';
import { SAMPLES } from './samples.ts';
import * as shapes from './shapes.ts';

const schemaOf = (shape: z.ZodType): object => shapes.toJsonSchema(shape, 'output', 'draft-7');

function message(shape: z.ZodType, sample: keyof typeof SAMPLES): object {
  return { payload: schemaOf(shape), examples: [{ payload: SAMPLES[sample] }] };
}

const MESSAGES = {
  storedEvent: {
    ...message(shapes.storedEvent, 'stored-event.json'),
    bindings: { kafka: { key: { type: 'string', description: "The record's ID" } } },
  },
  nativeEvent: {
    payload: shapes.toJsonSchema(shapes.eventInput, 'input', 'draft-7'),
    examples: [{ payload: SAMPLES['publish.json'] }],
  },
  changeEvent: message(shapes.changeEvent, 'change-event.json'),
  platformEvent: message(shapes.platformEvent, 'platform-event.json'),
  alert: message(shapes.alert, 'alert.json'),
  webhook: { ...message(shapes.webhook, 'webhook.json'), headers: schemaOf(shapes.webhookHeaders) },
  outboundMessage: {
    contentType: 'text/xml',
    description: "A SOAP request, whose schema is the destination's WSDL. See samples/outbound-message.wsdl.",
    payload: { type: 'string' },
  },
};

const SERVERS = {
  kafka: { host: 'localhost:9092', protocol: 'kafka', description: "The brokers in the hub's config" },
  cometd: {
    host: '127.0.0.1:8080',
    pathname: '/cometd/66.0',
    protocol: 'http',
    description: "Bayeux long polling, with Salesforce's replay extension",
    security: [{ type: 'http', scheme: 'bearer' }],
  },
  destination: { host: 'erp.example.com', protocol: 'https', description: 'Your server, at the url of a destination' },
};

const PARAMETERS: Record<string, object> = {
  prefix: { description: 'kafka.topicPrefix', default: 'postrider' },
  topic: { description: "The source's topic" },
  name: { description: 'The name of an object or an event type' },
  object: { description: "An object's name, without the last letter of a __c" },
  event: { description: "An event type's name" },
};

function channel(
  server: keyof typeof SERVERS,
  address: string | null,
  carries: keyof typeof MESSAGES,
  description: string,
): object {
  const names = [...(address ?? '').matchAll(/\{(\w+)\}/g)].map(([, name]) => name as string);
  return {
    address,
    description,
    servers: [{ $ref: `#/servers/${server}` }],
    parameters: names.length > 0 ? Object.fromEntries(names.map((name) => [name, PARAMETERS[name]])) : undefined,
    messages: { [carries]: { $ref: `#/components/messages/${carries}` } },
  };
}

const CHANNELS = {
  log: channel(
    'kafka',
    '{prefix}.{name}',
    'storedEvent',
    'Every event that the hub took, repeats and stale ones too, in one partition. Only the hub may write here.',
  ),
  source: channel('kafka', '{topic}', 'nativeEvent', 'A topic of yours that a source reads, with format: native.'),
  changes: channel('cometd', '/data/{object}ChangeEvent', 'changeEvent', "An object's accepted changes."),
  allChanges: channel('cometd', '/data/ChangeEvents', 'changeEvent', 'Those of every object that the client may read.'),
  events: channel('cometd', '/event/{event}', 'platformEvent', 'The events of one type.'),
  alerts: channel('cometd', `/event/${ALERTS.name}`, 'alert', 'What needs a person. A webhook gets the same fields.'),
  webhooks: channel('destination', null, 'webhook', 'What a webhook with no body of its own gets. Answer with 2xx.'),
  outboundMessages: channel('destination', null, 'outboundMessage', 'What a listener gets. Answer with a true Ack.'),
};

export function asyncApi(version: string): object {
  const operation = (name: string): object => ({
    action: name === 'source' ? 'receive' : 'send',
    channel: { $ref: `#/channels/${name}` },
  });
  return {
    asyncapi: '3.0.0',
    info: {
      title: 'Postrider',
      version,
      description: 'What the hub sends, and reads from Kafka.',
      license: { name: 'MIT' },
    },
    defaultContentType: 'application/json',
    servers: SERVERS,
    channels: CHANNELS,
    operations: Object.fromEntries(Object.keys(CHANNELS).map((name) => [name, operation(name)])),
    components: { messages: MESSAGES },
  };
}
