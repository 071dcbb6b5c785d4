import { expect } from 'vitest';
import { SECRETS } from '../support/configs.ts';
import type { HubClient } from '../support/hub-client.ts';

export const replayIdsOf = (events) => events.map(({ data }) => data.event.replayId);

/** Speaks Bayeux one request at a time, so that a test sees every reply. */
export class BayeuxClient {
  clientId?: string;
  private ids = 0;

  constructor(
    private readonly hub: HubClient,
    private readonly token = SECRETS.erp,
  ) {}

  async send(...messages: object[]) {
    const body = messages.map((message) => ({ id: String(++this.ids), clientId: this.clientId, ...message }));
    const { status, json } = await this.hub.request('POST', '/cometd/66.0', body, { authorization: this.token });
    expect(status).toBe(200);
    return json;
  }

  async handshake() {
    const [reply] = await this.send({ channel: '/meta/handshake', supportedConnectionTypes: ['long-polling'] });
    this.clientId = reply.clientId;
    return reply;
  }

  async subscribe(subscription: string, replayId?: unknown) {
    const ext = replayId === undefined ? undefined : { replay: { [subscription]: replayId } };
    return (await this.send({ channel: '/meta/subscribe', subscription, ext }))[0];
  }

  async poll(message: object = {}) {
    const events = await this.send({ channel: '/meta/connect', connectionType: 'long-polling', ...message });
    return { reply: events.pop(), events };
  }

  /** Polls until it has at least `count` events. */
  async take(count: number) {
    const all = [];
    while (all.length < count) {
      const { reply, events } = await this.poll();
      expect(reply).toMatchObject({ successful: true });
      all.push(...events);
    }
    return all;
  }
}

/** A client that has had its handshake and its first connect. */
export async function connected(hub: HubClient, token?: string) {
  const client = new BayeuxClient(hub, token);
  await client.handshake();
  await client.poll();
  return client;
}

export async function subscribed(hub: HubClient, channel: string, replayId?: number, token?: string) {
  const client = await connected(hub, token);
  expect(await client.subscribe(channel, replayId)).toMatchObject({ successful: true, subscription: channel });
  return client;
}
