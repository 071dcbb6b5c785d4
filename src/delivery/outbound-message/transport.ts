import type { OutboundMessageDestination } from '../../config/destination.ts';
import { HttpSender } from '../http/http-sender.ts';
import type { Failure, Transport } from '../transport.ts';
import { readAcknowledgement } from './acknowledgement.ts';
import { envelopeWriter, type Sender } from './envelope.ts';

const HEADERS = { 'Content-Type': 'text/xml; charset=utf-8', SOAPAction: '""' };

export function outboundMessageTransport(destination: OutboundMessageDestination, hub: Sender): Transport {
  const sender = new HttpSender(destination);
  const envelopeOf = envelopeWriter(destination, hub);
  // A listener sends the same acknowledgement every time, so it is parsed once.
  let knownAcknowledgement: string | undefined;

  function judge(reply: string, status: number): Failure | undefined {
    const failure = reply === knownAcknowledgement ? undefined : readAcknowledgement(reply);
    if (!failure) knownAcknowledgement = reply;
    // An error's status says more than its lack of an acknowledgement does.
    return status >= 300 && failure?.code === 'no-acknowledgement' ? undefined : failure;
  }

  return {
    async send(batch, witness) {
      const body = envelopeOf(batch, await hub.sessionId?.());
      return sender.post({ headers: HEADERS, body, batch, witness, judge });
    },
    close: () => sender.close(),
  };
}
