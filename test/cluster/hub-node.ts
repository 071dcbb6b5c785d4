import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFailed, onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { freePorts } from '../services/free-ports.ts';
import { queryOnce } from '../services/postgres.ts';
import { ServerProcess } from '../services/server-process.ts';
import { CLI } from '../support/cli.ts';
import { scratchFolder } from '../support/configs.ts';
import { HubClient } from '../support/hub-client.ts';

/** A hub in a process of its own, at an address that outlasts its restarts. It ends with the test. */
export class HubNode extends HubClient {
  readonly server: ServerProcess;
  private readonly file: string;

  private constructor(readonly port: number) {
    super(`http://127.0.0.1:${port}`);
    const folder = scratchFolder();
    this.file = join(folder, 'postrider.yaml');
    this.server = new ServerProcess({
      command: process.execPath,
      args: [CLI, 'serve', '--config', this.file],
      log: join(folder, 'hub.log'),
      isReady: (output) => output.includes('listening on'),
    });
    let log = '';
    onTestFailed(() => console.error(`The log of ${this.url} ends:\n${log}`));
    onTestFinished(async () => {
      await this.server.kill();
      if (this.server.pid)
        log = [...this.server.output().matchAll(/"msg":(.*)/g)]
          .map(([, text]) => text)
          .slice(-15)
          .join('\n');
    });
  }

  /** Nodes that have yet to be configured and started. */
  static async several(count: number) {
    return (await freePorts(count)).map((port) => new HubNode(port));
  }

  configure(settings: object) {
    writeFileSync(this.file, stringify({ ...settings, listen: { port: this.port } }));
    return this;
  }

  /** Expects a publish to be refused as a publisher can act on, and gives how long that took. */
  async expectBackPressure(events: unknown, name?: string) {
    const started = Date.now();
    const { status, headers, json } = await this.request('POST', `/v1/events/${name ?? 'Opportunity'}`, events);
    expect([status, json.code, headers.get('retry-after')]).toEqual([503, 'unavailable', '1']);
    return Date.now() - started;
  }
}

/** The node that has each job, as the store has it. */
export async function owners(database: string, nodes: readonly HubNode[]) {
  const rows = await queryOnce(database, 'SELECT resource, node FROM owners');
  return new Map<string, HubNode | undefined>(
    rows.map(({ resource, node }) => [resource, nodes.find(({ port }) => node.endsWith(`:${port}`))]),
  );
}
