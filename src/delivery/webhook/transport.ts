import type { Template, WebhookDestination } from '../../config/destination.ts';
import { fitForRequestLine } from '../http/endpoint.ts';
import { HttpSender } from '../http/http-sender.ts';
import { textWriter } from '../templates.ts';
import type { Notification, Outcome, Transport } from '../transport.ts';
import { bodyWriter } from './body.ts';

/** A server drops or climbs over such a segment, however it is encoded, and so would act on something else. */
const hollowSegments = (target: string): number => target.split('?')[0]?.match(/\/\.{0,2}(?=\/|$)/g)?.length ?? 0;

const HOLLOW: Outcome = {
  failure: { code: 'invalid-event', reason: "A field in the url's path is empty or only dots. Correct the record." },
};

/** Gives nothing for a message that has no address of its own. */
function targetWriter(template: Template): (notification: Notification) => string | undefined {
  const fitted = template.map((part) => (typeof part === 'string' ? fitForRequestLine(part) : part));
  const write = textWriter(fitted, encodeURIComponent);
  const usual = hollowSegments(fitted.map((part) => (typeof part === 'string' ? part : 'x')).join(''));
  return (notification) => {
    const target = write(notification);
    return hollowSegments(target) === usual ? target : undefined;
  };
}

export function webhookTransport(destination: WebhookDestination): Transport {
  const { method, batchSize, contentType, format } = destination;
  const sender = new HttpSender(destination);
  const bodyOf = bodyWriter(destination);
  const targetOf = destination.target && targetWriter(destination.target);
  const lacksCharset = format === 'text' && !contentType.includes(';');
  const headers = { 'Content-Type': lacksCharset ? `${contentType}; charset=utf-8` : contentType };

  return {
    async send(batch, witness) {
      const target = targetOf?.(batch[0] as Notification);
      if (targetOf && !target) return HOLLOW;
      const text = batch.map(bodyOf).join(',');
      // The receiver gets the same shape whether one message waits or many.
      const body = Buffer.from(batchSize > 1 ? `[${text}]` : text);
      return sender.post({ method, target, headers, body, batch, witness });
    },
    close: () => sender.close(),
  };
}
