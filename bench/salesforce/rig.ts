import { existsSync } from 'node:fs';
import { cp, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Pool } from 'undici';
import { freePorts } from '../../test/services/free-ports.ts';
import { ServerProcess } from '../../test/services/server-process.ts';
import { cpuMilliseconds, peakMegabytes } from '../process-usage.ts';
import { SECRET } from '../publisher.ts';
import { accountOf, DEALS_AN_ACCOUNT, type Deals, idOf } from './deals.ts';

const CLI = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

/** A hub in a process of its own. */
export class Hub {
  private readonly http: Pool;

  constructor(
    readonly url: string,
    readonly folder: string,
    readonly process: ServerProcess,
  ) {
    this.http = new Pool(url);
  }

  /** Gives the answer's text, or throws. A body that is not text is sent as JSON. */
  async call(method: string, path: string, content?: unknown): Promise<string> {
    const body = typeof content === 'string' ? content : JSON.stringify(content);
    const reply = await this.http.request({ method, path, body, headers: { authorization: `Bearer ${SECRET}` } });
    const text = await reply.body.text();
    if (reply.statusCode < 300) return text;
    throw new Error(`${method} ${path} answered ${reply.statusCode}: ${text.slice(0, 1000)}`);
  }

  async json<Answer>(method: string, path: string, content?: unknown): Promise<Answer> {
    return JSON.parse(await this.call(method, path, content));
  }

  /** Waits until a channel has applied this many events, and throws if it has applied more. */
  async untilApplied(name: string, count: number): Promise<void> {
    type Status = { channels: { name: string; applied: number }[]; sources: { problems: string[] }[] };
    for (; ; await sleep(25)) {
      const { channels, sources } = await this.json<Status>('GET', '/v1/status');
      const applied = channels.find((channel) => channel.name === name)?.applied ?? 0;
      const [problem] = sources.flatMap(({ problems }) => problems);
      if (problem || applied > count) throw new Error(problem ?? `${name} has ${applied} events, not ${count}`);
      if (applied === count) return;
    }
  }

  async stop(): Promise<void> {
    await this.http.close();
    await this.process.stop();
  }
}

/** Has `connections` workers share the numbers below `count`, `size` at a time. */
export async function inRuns(
  count: number,
  size: number,
  connections: number,
  work: (numbers: number[]) => Promise<unknown>,
): Promise<void> {
  let next = 0;
  const worker = async (): Promise<void> => {
    for (let first = next; first < count; first = next) {
      next += size;
      await work(Array.from({ length: Math.min(size, count - first) }, (_, index) => first + index));
    }
  };
  await Promise.all(Array.from({ length: connections }, worker));
}

/** Gives each job new hubs, so that the memory that it shows is its own. */
export class Rig {
  private readonly hubs: Hub[] = [];
  nodeFlags: string[] = [];
  figures = { seconds: Number.NaN, cpu: Number.NaN, megabytes: Number.NaN };

  constructor(
    readonly deals: Deals,
    /** How many deals a stocked hub has. */
    readonly count: number,
    /** The data folder of such a hub, once there has been one. */
    private readonly stock: string,
  ) {}

  /** Times the work, and notes the most memory that the hub has had by its end. */
  async measure(hub: Hub, work: () => Promise<unknown>): Promise<void> {
    const { pid } = hub.process;
    const [started, cpu] = [performance.now(), cpuMilliseconds(pid)];
    await work();
    const seconds = (performance.now() - started) / 1000;
    this.figures = { seconds, cpu: cpuMilliseconds(pid) - cpu, megabytes: peakMegabytes(pid) };
  }

  async start(settings: object = {}, data?: string): Promise<Hub> {
    const folder = await mkdtemp(join(tmpdir(), 'postrider-bench-'));
    const [port] = await freePorts(1);
    const { fields } = this.deals;
    const config = {
      listen: { port },
      clients: { ops: { secret: SECRET, admin: true } },
      objects: {
        Account: { fields: { Name: 'text' } },
        Opportunity: { fields, keys: { order_number: { fields: ['OrderNumber__c'] } } },
      },
      events: { Deal__e: { fields } },
      ...settings,
    };
    const [file, url] = [join(folder, 'postrider.yaml'), `http://127.0.0.1:${port}`];
    const server = new ServerProcess({
      command: process.execPath,
      args: [...this.nodeFlags, CLI, 'serve', '--config', file],
      log: join(folder, 'output.log'),
      isReady: async () => (await fetch(`${url}/readyz`)).ok,
    });
    const hub = new Hub(url, folder, server);
    this.hubs.push(hub);
    await writeFile(file, JSON.stringify(config));
    if (data) await cp(data, join(folder, 'data'), { recursive: true });
    await server.start();
    return hub;
  }

  /** A hub that has the deals and their accounts. They are loaded once, and their data folder is copied. */
  async stocked(settings: object = {}): Promise<Hub> {
    if (!existsSync(this.stock)) await this.load();
    return this.start(settings, this.stock);
  }

  /** Ends the job's hubs. */
  async clear(): Promise<void> {
    for (const hub of this.hubs.splice(0)) {
      await hub.stop();
      await rm(hub.folder, { recursive: true, force: true });
    }
  }

  private async load(): Promise<void> {
    const { count, deals } = this;
    const hub = await this.start();
    await inRuns(count, deals.aRequest, 4, async (numbers) => {
      const firsts = numbers.filter((number) => number % DEALS_AN_ACCOUNT === 0);
      const accounts = firsts.map((number) => ({ id: accountOf(number), fields: { Name: `Account ${number}` } }));
      await hub.call('POST', '/v1/events/Account', accounts);
      const events = numbers.map((number) => ({ id: idOf(number), fields: deals.fieldsOf(number) }));
      await hub.call('POST', '/v1/events/Opportunity', events);
    });
    await hub.untilApplied('Opportunity', count);
    await hub.process.stop();
    await cp(join(hub.folder, 'data'), this.stock, { recursive: true });
  }
}

export interface Job {
  readonly title: string;
  /** Measures once, throws on a wrong result, and gives how many records or events it timed. */
  run(rig: Rig): Promise<number>;
}
