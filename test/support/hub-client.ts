import { expect } from 'vitest';
import { SECRETS } from './configs.ts';
import { eventually } from './eventually.ts';

/** Calls a hub over HTTP, as the admin unless a call gives another token. */
export class HubClient {
  constructor(public url: string) {}

  /** A body that is not text or bytes is sent as JSON. */
  async request(method: string, path: string, body?: unknown, headers: Record<string, string> = {}) {
    const response = await fetch(this.url + path, {
      method,
      headers: { authorization: `Bearer ${SECRETS.ops}`, 'content-type': 'application/json', ...headers },
      body: typeof body === 'string' || body instanceof Uint8Array ? body : JSON.stringify(body),
    });
    const text = await response.text();
    const json = response.headers.get('content-type')?.includes('json') ? JSON.parse(text) : undefined;
    return { status: response.status, headers: response.headers, text, json };
  }

  get(path: string) {
    return this.succeed('GET', path);
  }

  post(path: string, body: unknown = {}) {
    return this.succeed('POST', path, body);
  }

  async publish(events: unknown, name = 'Opportunity'): Promise<{ eventId: string; id: string; replayId: number }[]> {
    return (await this.post(`/v1/events/${name}`, events)).events;
  }

  /** Publishes, and waits until the subscriber has processed the events. */
  async process(events: unknown, name = 'Opportunity') {
    const receipts = await this.publish(events, name);
    await eventually(async () => expect((await this.channel(name)).lag).toBe(0));
    return receipts;
  }

  async messages(query = '') {
    return (await this.get(`/v1/messages?limit=1000&${query}`)).messages;
  }

  async findings(query = '') {
    return (await this.get(`/v1/unicity/findings?${query}`)).findings;
  }

  async channel(name = 'Opportunity') {
    return (await this.get('/v1/status')).channels.find((channel) => channel.name === name);
  }

  async destination(name = 'erp') {
    return (await this.get('/v1/destinations')).destinations.find((destination) => destination.name === name);
  }

  /** Waits until a destination has these counts, or this state. */
  until(expected: object, name = 'erp') {
    return eventually(async () => expect(await this.destination(name)).toMatchObject(expected));
  }

  /** Waits until every event is processed and no message is pending. */
  idle() {
    return eventually(async () => {
      const { channels, destinations } = await this.get('/v1/status');
      expect([...channels.filter(({ lag }) => lag > 0), ...destinations.filter(({ pending }) => pending > 0)]).toEqual(
        [],
      );
    });
  }

  /** What the hub has logged of its own faults, where a test can see that. */
  protected faults() {
    return '';
  }

  private async succeed(method: string, path: string, body?: unknown) {
    const { status, text, json } = await this.request(method, path, body);
    if (status >= 300) throw new Error(`${method} ${path} answered ${status}: ${text}${this.faults()}`);
    return json ?? text;
  }
}
