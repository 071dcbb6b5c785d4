import { randomUUID } from 'node:crypto';
import pg from 'pg';
import { SECOND } from '../model/duration.ts';
import { Loop } from '../runtime/loop.ts';
import { Signals } from '../runtime/signals.ts';

const HEARTBEAT = 10 * SECOND;

/** Carries signals between nodes over LISTEN and NOTIFY. Those sent while it is busy go together, each once. */
export class PostgresRelay {
  private readonly sender = randomUUID();
  private readonly unsent = new Set<string>();
  private readonly loop = new Loop();
  private readonly ended: Promise<void>;

  readonly signals = new Signals((topic) => {
    this.unsent.add(topic);
    this.loop.wake();
  });

  constructor(connection: pg.ClientConfig) {
    this.ended = this.run({ ...connection, query_timeout: HEARTBEAT });
  }

  close(): Promise<void> {
    this.loop.stop();
    return this.ended;
  }

  private async run(connection: pg.ClientConfig): Promise<void> {
    while (this.loop.running) {
      const client = new pg.Client(connection);
      client.on('error', this.loop.wake).on('notification', ({ payload = '' }) => {
        if (!payload.startsWith(this.sender)) this.signals.receive(payload.slice(this.sender.length));
      });
      // Listeners poll as well, and the loops that need the database report that it is down.
      await this.relayThrough(client).catch(() => {});
      await client.end();
      if (this.loop.running) await new Promise((resolve) => setTimeout(resolve, SECOND));
    }
  }

  private async relayThrough(client: pg.Client): Promise<void> {
    await client.connect();
    await client.query('SET synchronous_commit = off; LISTEN postrider');
    do {
      await this.loop.idle(HEARTBEAT);
      const payloads = [...this.unsent].map((topic) => this.sender + topic);
      this.unsent.clear();
      await client.query(`SELECT pg_notify('postrider', payload) FROM unnest($1::text[]) payload`, [payloads]);
    } while (this.loop.running || this.unsent.size > 0);
  }
}
