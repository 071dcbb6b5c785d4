import type { HttpReply, HttpRequest } from '../../client/http-client.ts';
import { Endpoint } from '../http/endpoint.ts';
import { FailureError } from '../http/error-failure.ts';
import { Pool, type PoolSettings } from '../http/pool.ts';

/** Carries an org's calls over the connections that every destination has, with their proxy, limits and reasons. */
export class OrgLine {
  /** By origin: an org logs in at one, and takes calls at another. */
  private readonly pools = new Map<string, Pool>();
  private closed = false;

  constructor(private readonly settings: PoolSettings) {}

  async send(url: string, { method, headers, body = '' }: HttpRequest): Promise<HttpReply> {
    if (this.closed) throw new FailureError({ code: 'connection', reason: 'The hub has stopped sending.' });
    const { origin, target } = new Endpoint(url);
    const pool = this.pools.get(origin) ?? new Pool(new Endpoint(origin), this.settings);
    this.pools.set(origin, pool);
    const {
      status = 0,
      broken,
      ...reply
    } = await pool.send({ method, path: target, headers, body: Buffer.from(body) });
    if (broken) throw new FailureError(broken);
    return { status, ...reply };
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.all([...this.pools.values()].map((pool) => pool.close()));
  }
}
