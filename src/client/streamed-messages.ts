import type { FieldValue, Message } from './message.ts';
import { flatFields, identityOf, replayIdOf, type StreamedEvent } from './streamed-event.ts';

/** What the application is handed for one event: a message for each record that it names. */
export function messagesOf(data: unknown, channel: string, source: string): Message[] {
  const streamed = (data ?? {}) as StreamedEvent;
  const header = streamed.payload?.ChangeEventHeader;
  const id = identityOf(streamed);
  const message = { source, replayId: replayIdOf(data), fields: flatFields(streamed) as Record<string, FieldValue> };
  if (!header?.recordIds?.length)
    return [{ id, object: streamed.event?.EventApiName ?? channel.replace(/^.*\//, ''), ...message }];
  return header.recordIds.map((recordId) => ({
    id: `${id}/${recordId}`,
    object: header.entityName,
    recordId,
    change: header.changeType,
    ...message,
    header: { ...header, recordIds: [recordId] },
  }));
}
