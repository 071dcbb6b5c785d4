import { randomUUID } from 'node:crypto';
import { scriptedServer } from './http-server.ts';

export const CLIENT_SECRET = 'the-connected-app-secret';

/** An ID of 18 characters. They sort as their numbers do. */
export const recordId = (number: number) => `006${String(number).padStart(12, '0')}AAA`;

const restError = (errorCode: string, message: string) => [{ errorCode, message }];

/**
 * An org as Salesforce documents one: OAuth, describe, enough SOQL for the source, and Bayeux with replay.
 * `misbehave` takes over requests, for a test to answer as it likes.
 */
export class ScriptedOrg {
  url = '';
  /** How long a poll is held, in milliseconds. */
  hold = 110_000;
  batchSize = 1000;
  pageSize = 2000;
  /** By object, each field's type. */
  readonly objects: Record<string, Record<string, string>> = {};
  readonly rows: Record<string, Map<string, object>> = {};
  readonly tokens = new Set<string>();
  readonly sessions = new Map();
  readonly queries: string[] = [];
  /** The replay ID of each subscription that was asked for. */
  readonly subscribes: number[] = [];
  logins = 0;
  delivered = 0;
  requests = [];
  private events: { channel: string; replayId: number; json: string }[] = [];
  private lastReplayId = 100;
  private readonly scripts = [];
  private readonly cursors = new Map<string, object[]>();

  get source() {
    return { type: 'salesforce', loginUrl: this.url, clientId: 'app', clientSecret: CLIENT_SECRET };
  }

  /** Text in the payload such as `"#12.50"` goes out as a bare number. */
  emit(channel: string, payload: unknown, event = {}) {
    // Replay IDs have holes.
    this.lastReplayId += 3;
    const replayId = this.lastReplayId;
    const json = JSON.stringify({ channel, data: { schema: 'x', payload, event: { replayId, ...event } } });
    this.events.push({ channel, replayId, json });
    for (const session of this.sessions.values()) setImmediate(() => session.release?.());
    return replayId;
  }

  platformEvent(name: string, fields: object, channel = `/event/${name}`) {
    const payload = { CreatedDate: new Date().toISOString(), CreatedById: '005000000000001AAA', ...fields };
    return this.emit(channel, payload, { EventUuid: randomUUID(), EventApiName: name });
  }

  /** Sends a change event, and leaves the rows as they are. */
  announce(changeType: string, ids: string | string[], fields = {}, { channel = undefined, ...more } = {}) {
    const header = {
      entityName: 'Opportunity',
      recordIds: [ids].flat(),
      changeType,
      transactionKey: randomUUID(),
      sequenceNumber: 1,
      commitTimestamp: Math.floor(Date.now() / 1000) * 1000,
      changedFields: changeType === 'UPDATE' ? Object.keys(fields) : [],
      ...more,
    };
    return this.emit(channel ?? `/data/${header.entityName}ChangeEvent`, { ChangeEventHeader: header, ...fields });
  }

  /** Changes a row, and sends no event. */
  write(id: string, fields: object, object = 'Opportunity') {
    this.rows[object] ??= new Map();
    const now = new Date().toISOString().replace('Z', '+0000');
    const row = { CreatedDate: now, IsDeleted: false, ...this.rows[object].get(id), SystemModstamp: now };
    this.rows[object].set(id, { ...row, Id: id, ...fields });
  }

  change(changeType: string, id: string, fields = {}) {
    this.write(id, { ...fields, IsDeleted: changeType === 'DELETE' });
    return this.announce(changeType, id, fields);
  }

  /** Lets all events pass out of retention. */
  purge() {
    this.events = [];
  }

  /** `answer(response, messages)` takes the next requests with that text in their URL or body. */
  misbehave(text: string, answer, times = 1) {
    const script = { text, answer, times };
    this.scripts.push(script);
    for (const session of this.sessions.values()) session.release?.();
    return script;
  }

  handle(response, request) {
    const send = (body, status = 200) =>
      response
        .writeHead(status, { 'content-type': 'application/json' })
        .end((typeof body === 'string' ? body : JSON.stringify(body)).replace(/"#(-?[\d.]+)"/g, '$1'));
    const { pathname, searchParams } = new URL(request.url, this.url);
    const messages = pathname.startsWith('/cometd/') ? JSON.parse(request.body) : undefined;
    const script = this.scripts.find(({ text, times }) => times > 0 && (request.url + request.body).includes(text));
    if (script) {
      script.times--;
      return script.answer(Object.assign(response, { send }), messages);
    }
    if (pathname === '/services/oauth2/token') return this.logIn(new URLSearchParams(request.body), send);
    const allowed = this.tokens.has(request.headers.authorization?.replace('Bearer ', ''));
    if (messages) return this.bayeux(messages, allowed, request.headers.cookie, response, send);
    if (!allowed) return send(restError('INVALID_SESSION_ID', 'Session expired or invalid'), 401);
    if (this.cursors.has(pathname)) return send(this.pageOf(this.cursors.get(pathname)));
    if (searchParams.has('q')) return this.query(searchParams.get('q'), pathname.endsWith('queryAll'), send);
    const name = /sobjects\/(\w+)\/describe$/.exec(pathname)?.[1];
    if (!this.objects[name]) return send(restError('NOT_FOUND', 'The requested resource does not exist'), 404);
    send({
      name,
      undeletable: true,
      fields: Object.entries(this.fieldsOf(name)).map(([name, type]) => ({ name, type })),
    });
  }

  private fieldsOf(name: string) {
    const system = name.endsWith('__e')
      ? { ReplayId: 'string', EventUuid: 'string' }
      : { Id: 'id', IsDeleted: 'boolean', SystemModstamp: 'datetime' };
    return { ...system, CreatedDate: 'datetime', ...this.objects[name] };
  }

  private logIn(form: URLSearchParams, send) {
    if (form.get('client_secret') !== CLIENT_SECRET) {
      return send({ error: 'invalid_client', error_description: 'invalid client credentials' }, 400);
    }
    const token = `00D000000000001!token${++this.logins}`;
    this.tokens.add(token);
    send({ access_token: token, instance_url: this.url, token_type: 'Bearer' });
  }

  private query(soql: string, withDeleted: boolean, send) {
    this.queries.push(soql);
    const [, list, object] = /^SELECT (\S+) FROM (\w+)/.exec(soql);
    const columns = list.split(',');
    const stranger = columns.find((name) => !this.fieldsOf(object)[name]);
    if (stranger) return send(restError('INVALID_FIELD', `No such column '${stranger}' on entity '${object}'.`), 400);
    const [ids, after = '', since, limit] = [/IN \((.*)\)/, /Id > '(\w+)'/, /stamp >= (\S+)/, /LIMIT (\d+)/].map(
      (pattern) => pattern.exec(soql)?.[1],
    );
    const rows = [...(this.rows[object]?.values() ?? [])]
      .filter((row) => row.Id > after && (withDeleted || !row.IsDeleted) && (!ids || ids.includes(`'${row.Id}'`)))
      .filter((row) => !since || Date.parse(row.SystemModstamp) >= Date.parse(since))
      .sort((a, b) => (a.Id < b.Id ? -1 : 1))
      .slice(0, limit && Number(limit));
    const selected = (row) => Object.fromEntries(columns.map((name) => [name, row[name] ?? null]));
    send(this.pageOf(rows.map((row) => ({ attributes: { type: object }, ...selected(row) }))));
  }

  private pageOf(rows: object[]) {
    const records = rows.slice(0, this.pageSize);
    if (records.length === rows.length) return { done: true, records };
    const nextRecordsUrl = `/services/data/v66.0/query/${randomUUID()}`;
    this.cursors.set(nextRecordsUrl, rows.slice(this.pageSize));
    return { done: false, records, nextRecordsUrl };
  }

  private bayeux(messages, allowed: boolean, cookie: string | undefined, response, send) {
    const replies = messages.map((message) => {
      const { channel, id } = message;
      return { channel, id, ...this.reply(message, allowed, cookie, response) };
    });
    const connect = replies.find(({ channel, successful }) => channel === '/meta/connect' && successful);
    if (!connect) return send(replies);
    const session = this.sessions.get(connect.clientId);
    const waiting = () =>
      this.events.filter(({ channel, replayId }) => channel === session.channel && replayId > session.after);
    const answer = () => {
      clearTimeout(timer);
      session.release = undefined;
      const events = waiting().slice(0, this.batchSize);
      session.after = events.at(-1)?.replayId ?? session.after;
      this.delivered += events.length;
      send(`[${[...events.map(({ json }) => json), ...replies.map((reply) => JSON.stringify(reply))]}]`);
    };
    const timer = setTimeout(answer, this.hold).unref();
    if (messages.length > 1 || waiting().length > 0) answer();
    else session.release = answer;
  }

  private reply({ channel, clientId, subscription, ext }, allowed: boolean, cookie: string | undefined, response) {
    const failure = (error, more = {}) => ({ successful: false, error, ...more });
    const never = { advice: { reconnect: 'none', interval: 0 } };
    if (channel === '/meta/handshake') {
      const cause = { sfdc: { failureReason: '401::Authentication invalid' } };
      if (!allowed) return failure('403::Handshake denied', { ...never, ext: cause });
      const clientId = randomUUID();
      this.sessions.set(clientId, {});
      response.setHeader('set-cookie', [`BAYEUX_BROWSER=${clientId}; Path=/`, 'sfdc=1; Domain=elsewhere.invalid', ';']);
      return { successful: true, clientId, version: '1.0', supportedConnectionTypes: ['long-polling'] };
    }
    const session = this.sessions.get(clientId);
    if (!allowed) return failure('401::Authentication invalid', never);
    if (!session) return failure('403::Unknown client', { advice: { reconnect: 'handshake', interval: 0 } });
    if (cookie !== `BAYEUX_BROWSER=${clientId}`) return failure('400::Client has established a session, but no cookie');
    if (channel === '/meta/disconnect') this.sessions.delete(clientId);
    if (channel !== '/meta/subscribe') {
      return { successful: true, clientId, advice: { reconnect: 'retry', interval: 0, timeout: this.hold } };
    }
    const from = ext.replay[subscription];
    this.subscribes.push(from);
    if (from >= 0 && !this.events.some(({ channel, replayId }) => channel === subscription && replayId === from)) {
      const advice = 'Please provide a valid ID, -2 to replay all events, or -1 to replay only new events.';
      return failure(`400::The replayId {${from}} you provided was invalid.  ${advice}`, { subscription });
    }
    Object.assign(session, { channel: subscription, after: from === -1 ? this.lastReplayId : from });
    return { successful: true, clientId, subscription };
  }
}

export async function startScriptedOrg(objects = {}) {
  const org = new ScriptedOrg();
  const { url, requests } = await scriptedServer((response, request) => org.handle(response, request));
  Object.assign(org.objects, objects);
  return Object.assign(org, { url, requests });
}
