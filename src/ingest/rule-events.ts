import type { RuleEventDestination } from '../config/destination.ts';
import type { Outcome, Transport } from '../delivery/transport.ts';
import { Problem } from '../model/problem.ts';
import type { Clock } from '../runtime/clock.ts';
import type { Stream } from '../subscriber/stream.ts';
import { EventReader } from './event-reader.ts';

/** Publishes a rule's platform events. Each takes its notification ID as its event ID, so one that is sent twice appears once. */
export function ruleEventTransport(destination: RuleEventDestination, stream: Stream, clock: Clock): Transport {
  return {
    async send(batch): Promise<Outcome> {
      const reader = new EventReader(destination.event, { by: destination.name }, clock.now());
      const events = batch.flatMap(
        ({ id, message }, index) => reader.read({ eventId: id, fields: message.fields }, index) ?? [],
      );
      const [error] = reader.errors;
      if (error)
        return { failure: { code: 'invalid-event', reason: `${destination.event.name} refuses it: ${error.message}` } };
      try {
        await stream.append(events);
        return {};
      } catch (error) {
        if (!(error instanceof Problem)) throw error;
        return { failure: { code: 'connection', reason: error.message } };
      }
    },
    close: async () => {},
  };
}
