import type { IncomingMessage, ServerResponse } from 'node:http';
import { EventReader } from '../ingest/event-reader.ts';
import { readBody } from '../ingest/read-body.ts';
import { parseEvents } from '../ingest/request-body.ts';
import { send } from '../runtime/http.ts';
import { requireRight, type Services, streamNamed } from '../services/services.ts';

/** `POST /v1/events/{name}`. It answers only once the events are durable. */
export function publishRoute(
  hub: Services,
): (name: string, request: IncomingMessage, response: ServerResponse) => Promise<void> {
  return async (name, request, response) => {
    hub.gate.checkConnection(request);
    const client = hub.gate.byBearer(request);
    const stream = streamNamed(hub, name);
    requireRight(client, stream.channel.name, 'publish');

    await stream.room();
    const inputs = parseEvents(await readBody(request, response), request.headers['content-type'] ?? '');
    const events = new EventReader(stream.channel, { by: `client:${client.name}` }, hub.clock.now()).readAll(inputs);
    const replayIds = await stream.append(events);
    const receipts = events.map(({ eventId, id }, index) => ({ eventId, id, replayId: replayIds[index] }));
    send(response, 202, 'application/json', JSON.stringify({ events: receipts }));
  };
}
