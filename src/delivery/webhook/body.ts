import { RECORD_ID, type WebhookDestination } from '../../config/destination.ts';
import type { Channel, Field } from '../../model/channel.ts';
import type { ChangeType } from '../../model/message.ts';
import { jsonWriter, sequence, textWriter, type Writer } from '../templates.ts';

const PAST: Record<ChangeType, string> = {
  CREATE: 'created',
  UPDATE: 'updated',
  DELETE: 'deleted',
  UNDELETE: 'undeleted',
};

const SLACK_ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };

/** Slack reads `<!channel>` as a call to everyone, and `<url|words>` as a link in disguise. */
const ESCAPES = {
  slack: (value: string): string => value.replace(/[&<>]/g, (character) => SLACK_ENTITIES[character] as string),
  none: (value: string): string => value,
};

const ENCODINGS = {
  json: (value: string): string => JSON.stringify(value).slice(1, -1),
  form: encodeURIComponent,
  text: (value: string): string => value,
};

/** `type`, `timestamp` and `data` are as Standard Webhooks recommends. */
function eventWriter({ name, kind }: Channel, data: readonly Field[]): Writer {
  return sequence([
    ({ id }) => `{"id":"${id}","type":"${name}.`,
    kind === 'event' ? 'published' : ({ message }) => PAST[message.change],
    ({ message }) => `","timestamp":"${new Date(message.time).toISOString()}","replayId":${message.replayId}`,
    ',"recordId":',
    jsonWriter(RECORD_ID),
    ',"data":{',
    ...data.flatMap((field, index) => [`${index > 0 ? ',' : ''}"${field.name}":`, jsonWriter(field)]),
    '}}',
  ]);
}

/** Writes one message's body, or its part of a batch. */
export function bodyWriter({ channel, body, format }: WebhookDestination): Writer {
  if ('data' in body) return eventWriter(channel, body.data);
  const neutral = ESCAPES[body.escape];
  const encode = ENCODINGS[format];
  return sequence(
    body.template.map((part, index) => {
      if (typeof part === 'string') return part;
      if (!body.bare.has(index)) return textWriter([part], (value) => encode(neutral(value)));
      const write = jsonWriter(part);
      return (notification) => neutral(write(notification));
    }),
  );
}
