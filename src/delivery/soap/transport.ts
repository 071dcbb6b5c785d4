import type { SoapDestination } from '../../config/destination.ts';
import { HttpSender } from '../http/http-sender.ts';
import type { Failure, Notification, Transport } from '../transport.ts';
import { MissingValue } from './elements.ts';
import { envelopeWriter } from './envelope.ts';
import { judgeReply } from './reply.ts';

/** Makes one call for each message. */
export async function soapTransport(destination: SoapDestination): Promise<Transport> {
  const { headers, write } = await envelopeWriter(destination.call);
  const sender = new HttpSender(destination);

  function judge(reply: string, status: number): Failure | undefined {
    const failure = judgeReply(destination, reply);
    // An error's status says more than anything but a Fault does.
    return status >= 300 && failure?.code !== 'fault' ? undefined : failure;
  }

  return {
    async send(batch, witness) {
      try {
        return await sender.post({
          headers,
          body: Buffer.from(write(batch[0] as Notification)),
          batch,
          witness,
          judge,
        });
      } catch (error) {
        if (!(error instanceof MissingValue)) throw error;
        return { failure: { code: 'invalid-event', reason: error.message } };
      }
    },
    close: () => sender.close(),
  };
}
