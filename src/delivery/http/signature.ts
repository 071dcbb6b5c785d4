import { createHash, createHmac, createSecretKey } from 'node:crypto';
import { SECOND } from '../../model/duration.ts';
import type { Notification } from '../transport.ts';

/**
 * The same for the same messages on every try. A retry may group messages anew, and then the ID must differ, or a
 * receiver that drops repeats would drop messages that it has not seen.
 */
export function webhookId(batch: readonly Notification[]): string {
  if (batch.length === 1) return (batch[0] as Notification).id;
  const ids = batch.map(({ id }) => id).sort();
  return `batch_${createHash('sha256').update(ids.join()).digest('hex').slice(0, 32)}`;
}

/** Makes the headers of Standard Webhooks, with a signature for each secret. */
export function signer(secrets: readonly string[]): (id: string, body: Buffer) => Record<string, string> {
  const keys = secrets.map((secret) => createSecretKey(secret.replace(/^whsec_/, ''), 'base64'));
  return (id, body) => {
    const timestamp = String(Math.floor(Date.now() / SECOND));
    const signatures = keys.map(
      (key) => `v1,${createHmac('sha256', key).update(`${id}.${timestamp}.`).update(body).digest('base64')}`,
    );
    return { 'webhook-id': id, 'webhook-timestamp': timestamp, 'webhook-signature': signatures.join(' ') };
  };
}
