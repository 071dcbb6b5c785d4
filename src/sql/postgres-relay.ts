import { randomUUID } from 'node:crypto';
import pg from 'pg';
import { SECOND } from '../model/duration.ts';
import { Loop } from '../runtime/loop.ts';
import { Signals } from '../runtime/signals.ts';

const HEARTBEAT = 2 * SECOND;
const SILENCE = 8 * SECOND;

/**
 * A node that freezes or is cut off must not keep its locks. The server's own timeout misses a session that stops in
 * mid-statement, and starts afresh for each one that was queued behind it. So one stuck session ends all of its node's.
 */
const END_STUCK_SESSIONS = `
  SELECT pg_terminate_backend(pid) FROM pg_stat_activity
  WHERE datname = current_database() AND xact_start IS NOT NULL AND application_name IN (
    SELECT application_name FROM pg_stat_activity
    WHERE usename = session_user AND application_name LIKE 'postrider %' AND backend_xid IS NOT NULL
      AND wait_event IN ('ClientRead', 'ClientWrite') AND state_change < now() - interval '10s')`;

/**
 * Carries signals between nodes over LISTEN and NOTIFY. Those sent while it is busy go together, each once. Its
 * connection never waits for a lock, so it is also the one that notices a silent server and a silent node.
 */
export class PostgresRelay {
  private readonly sender = randomUUID();
  private readonly unsent = new Set<string>();
  private readonly loop = new Loop();
  private readonly ended: Promise<void>;

  readonly signals = new Signals((topic) => {
    this.unsent.add(topic);
    this.loop.wake();
  });

  /** `onSilence` is called when the server leaves a query unanswered. */
  constructor(
    connection: pg.ClientConfig,
    private readonly onSilence: () => void,
  ) {
    this.ended = this.run(connection);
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
      await this.watched(client, client.end());
      if (this.loop.running) await new Promise((resolve) => setTimeout(resolve, SECOND));
    }
  }

  private async relayThrough(client: pg.Client): Promise<void> {
    await client.connect();
    await this.watched(client, client.query('SET synchronous_commit = off; LISTEN postrider'));
    let sweptAt = performance.now();
    do {
      await this.loop.idle(HEARTBEAT);
      const payloads = [...this.unsent].map((topic) => this.sender + topic);
      this.unsent.clear();
      const notify = `SELECT pg_notify('postrider', payload) FROM unnest($1::text[]) payload`;
      await this.watched(client, client.query(notify, [payloads]));
      if (performance.now() - sweptAt < HEARTBEAT / 2) continue;
      sweptAt = performance.now();
      await this.watched(client, client.query(END_STUCK_SESSIONS));
    } while (this.loop.running || this.unsent.size > 0);
  }

  private async watched(client: pg.Client, answer: Promise<unknown>): Promise<void> {
    const timer = setTimeout(() => {
      client.connection.stream.destroy();
      this.onSilence();
    }, SILENCE);
    await answer.finally(() => clearTimeout(timer));
  }
}
