import { Client } from 'undici';
import { DIGITS, MARK } from '../load.ts';
import { SECRET } from '../publisher.ts';
import { CHANNEL } from './servers.ts';

const HEADERS = { authorization: `Bearer ${SECRET}`, 'content-type': 'application/json' };

/** Long polling that only scans for each event's number: a hundred real clients would be slower than any server. */
export class Subscriber {
  private readonly http: Client;
  private clientId?: string;
  private ids = 0;

  constructor(
    port: number,
    private readonly path: string,
  ) {
    this.http = new Client(`http://127.0.0.1:${port}`);
  }

  async handshake(): Promise<void> {
    const handshake = { channel: '/meta/handshake', version: '1.0', supportedConnectionTypes: ['long-polling'] };
    this.clientId = (await this.call(handshake)).clientId;
  }

  async subscribe(replayId: number): Promise<void> {
    await this.call({ channel: '/meta/subscribe', subscription: CHANNEL, ext: { replay: { [CHANNEL]: replayId } } });
  }

  /** Throws unless the events numbered from `first` up to `end` come next, each once and in order. */
  async receive(first: number, end: number): Promise<void> {
    for (let next = first; next < end; ) {
      let rest = '';
      const before = next;
      for await (const chunk of await this.send({ channel: '/meta/connect', connectionType: 'long-polling' })) {
        const text = rest + chunk.toString('latin1');
        const limit = text.length - MARK.length - DIGITS;
        for (let at = text.indexOf(MARK); at >= 0 && at < limit; at = text.indexOf(MARK, at + 1)) {
          const number = Number(text.slice(at + MARK.length, at + MARK.length + DIGITS));
          if (number !== next++) throw new Error(`Event ${number} came in place of ${next - 1}`);
        }
        if (next === before && text.includes('"successful":false')) throw new Error(`A connect failed: ${text}`);
        rest = text.slice(Math.max(limit, 0));
      }
    }
  }

  async disconnect(): Promise<void> {
    await this.call({ channel: '/meta/disconnect' });
    await this.http.close();
  }

  private async call(message: object): Promise<{ clientId?: string }> {
    const [reply] = (await (await this.send(message)).json()) as [{ successful: boolean; clientId?: string }];
    if (!reply.successful) throw new Error(`Refused: ${JSON.stringify(reply)}`);
    return reply;
  }

  private async send(message: object) {
    const body = JSON.stringify([{ ...message, id: String(++this.ids), clientId: this.clientId }]);
    return (await this.http.request({ method: 'POST', path: this.path, headers: HEADERS, body })).body;
  }
}
