import { loneField, RECORD_ID, type SalesforceDestination } from '../../config/destination.ts';
import { RawJson, toJson } from '../../model/json.ts';
import { Org } from '../../org/org.ts';
import { OrgError } from '../../org/org-error.ts';
import { CONNECT_TIMEOUT } from '../http/connector.ts';
import { jsonWriter, sequence, textWriter, type Writer } from '../templates.ts';
import { FAILURES, type Notification, type Outcome, type Transport, type Witness } from '../transport.ts';
import { orgFailure, saveFailure } from './org-failure.ts';
import { OrgLine } from './org-line.ts';

const SLOW_LOGIN: Outcome = { failure: { code: 'connection', reason: 'The login to the org took too long.' } };

function recordWriter({ sobject, columns }: SalesforceDestination): Writer {
  const members = columns.flatMap(({ name, value }) => {
    const field = loneField(value);
    const text = textWriter(value);
    return [`,"${name}":`, field ? jsonWriter(field) : (n: Notification) => JSON.stringify(text(n) || null)];
  });
  return sequence([`{"attributes":{"type":"${sobject}"}`, ...members, '}']);
}

/** Writes each batch in one call, all or nothing, so that its one outcome is true of every record. */
export function salesforceTransport(destination: SalesforceDestination): Transport {
  const { login, sobject, key, timeout } = destination;
  const org = new Org(login, timeout, new OrgLine({ ...destination, tls: login.tls }));
  const path = key.name === RECORD_ID.name ? 'composite/sobjects' : `composite/sobjects/${sobject}/${key.name}`;
  const recordOf = recordWriter(destination);
  const keyOf = textWriter(key.value);

  function unwritable(notification: Notification): string | undefined {
    if (notification.message.change === 'DELETE') return 'A salesforce destination writes fields, and never deletes.';
    return keyOf(notification) ? undefined : `The record has no value for ${key.name}, by which the org finds it.`;
  }

  /** No message is to blame for a failed login, and none may go out long after the dispatcher let it. */
  async function logIn(): Promise<Outcome | undefined> {
    const start = performance.now();
    try {
      await org.session();
      return performance.now() - start > CONNECT_TIMEOUT ? SLOW_LOGIN : undefined;
    } catch (error) {
      if (!(error instanceof OrgError)) throw error;
      const failure = orgFailure(error);
      return { failure: FAILURES[failure.code].byContent ? { ...failure, code: 'connection' } : failure };
    }
  }

  async function write(batch: readonly Notification[], witness?: Witness): Promise<Outcome> {
    const body = `{"allOrNone":true,"records":[${batch.map(recordOf).join(',')}]}`;
    witness?.('request', `PATCH /services/data/v${login.apiVersion}/${path}\n\n${body}`);
    const reply = await org.request('PATCH', path, { body: new RawJson(body) });
    const { status } = reply;
    const failure = status === 200 ? saveFailure(reply.body, batch.length, org) : orgFailure(org.refusal(reply));
    if (!failure && !witness) return { status };
    const text = org.excerpt(toJson(reply.body ?? null));
    witness?.('reply', `${status}\n\n${text}`);
    return failure ? { failure, status, reply: text } : { status };
  }

  return {
    async send(batch, witness) {
      const reason = batch.map(unwritable).find(Boolean);
      if (reason) return { failure: { code: 'invalid-event', reason } };
      try {
        return (await logIn()) ?? (await write(batch, witness));
      } catch (error) {
        if (!(error instanceof OrgError)) throw error;
        return { failure: orgFailure(error) };
      }
    },
    close: () => org.close(),
  };
}
