import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { Connection } from '../../src/cli/connection.ts';
import { freePorts } from '../../test/services/free-ports.ts';
import { ServerProcess } from '../../test/services/server-process.ts';
import { CONTENDERS, type Contender, type HubConfig } from '../contenders.ts';
import { Listener } from '../listener.ts';
import { cpuMilliseconds, peakMegabytes } from '../process-usage.ts';
import { SECRET } from '../publisher.ts';
import { median } from '../statistics.ts';
import { Tally } from '../tally.ts';
import type { Shape } from './shapes.ts';

interface Setting {
  readonly folder: string;
  readonly shape: Shape;
  readonly rows: number;
  readonly profiles?: string;
  /** The hub's `kafka` and `database` settings, which stand in for a data folder. */
  serversFor(dataDir: string): Promise<object>;
}

type Report = (title: string, figures: number[]) => void;

export const DESTINATION = 'erp0';
const EMBEDDED = CONTENDERS[0] as Contender;
const CLI = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

/** What one job runs on. It has a hub process of its own, so that the peak of memory is that job's. */
export class Stage {
  readonly tally = new Tally(1);
  readonly hub: Connection;
  private readonly listener = new Listener(this.tally);
  private server?: ServerProcess;
  private callerPeak = Number.NaN;

  private constructor(
    readonly setting: Setting,
    private readonly report: Report,
    private readonly port: number,
    /** Nothing listens there, unless the job starts something. */
    readonly sparePort: number,
  ) {
    this.hub = new Connection(`http://127.0.0.1:${port}`, SECRET);
  }

  static async open(setting: Setting, report: Report): Promise<Stage> {
    return new Stage(setting, report, ...((await freePorts(2)) as [number, number]));
  }

  /** `destination` changes the destination's settings, whose URL is otherwise the tally's. */
  async startHub(destination: object = {}, dataDir = 'data', more: object = {}): Promise<void> {
    const [command, ...args] = await this.configure(destination, dataDir, more);
    const isReady = async (): Promise<boolean> => (await fetch(`${this.hub.url}/readyz`)).ok;
    this.server = new ServerProcess({ command, args, log: join(this.setting.folder, 'output.log'), isReady });
    await this.server.start();
  }

  /** Writes the config, and gives the command that runs a hub on it. */
  async configure(destination: object, dataDir: string, more: object = {}): Promise<[string, ...string[]]> {
    const { folder, shape, profiles } = this.setting;
    const servers = await this.setting.serversFor(dataDir);
    const configure = (config: HubConfig): void => {
      Object.assign(config, { dataDir, ...servers, ...more });
      Object.assign(config.objects.Opportunity?.fields ?? {}, shape.fields);
      Object.assign(config.destinations[DESTINATION] ?? {}, destination);
    };
    this.listener.close();
    return EMBEDDED.command({
      folder,
      port: this.port,
      listenerUrls: await this.listener.start(),
      profiles,
      configure,
    });
  }

  /** Runs `postrider`, and gives what it prints with `--json`. */
  async cli(...args: string[]): Promise<Record<string, unknown>> {
    return JSON.parse((await this.node(CLI, ...args, '--json')) || '{}');
  }

  /** Runs a program to its end, and notes its peak of memory. */
  async node(...args: string[]): Promise<string> {
    const { folder: cwd, profiles } = this.setting;
    const flags = profiles ? ['--cpu-prof', `--cpu-prof-dir=${profiles}`] : [];
    const running = promisify(execFile)(process.execPath, [...flags, ...args], { cwd });
    const watch = setInterval(() => {
      this.callerPeak = peakMegabytes(running.child.pid) || this.callerPeak;
    }, 20);
    return (await running.finally(() => clearInterval(watch))).stdout;
  }

  /** Waits until the hub has processed every event, and the destination has this many messages in a state. */
  async until(state: 'pending' | 'dead', count: number): Promise<void> {
    for (;;) {
      const started = performance.now();
      const { channels, destinations } = await this.hub.call('status', {});
      const { pending, ...counts } = destinations.find(({ name }) => name === DESTINATION) ?? { pending: 0, dead: 0 };
      if (channels.every(({ lag }) => lag === 0)) {
        if ({ pending, ...counts }[state] === count) return;
        if (pending === 0) throw new Error(`Expected ${count} ${state} messages: ${JSON.stringify(counts)}`);
      }
      await sleep(Math.max(50, 10 * (performance.now() - started)));
    }
  }

  /** Reports the median time of the runs, and their mean processor time in the hub. */
  async time(title: string, work: () => Promise<unknown>, runs = 1): Promise<void> {
    const pid = this.server?.pid;
    const cpu = cpuMilliseconds(pid);
    const times: number[] = [];
    this.callerPeak = Number.NaN;
    while (times.length < runs) {
      const started = performance.now();
      await work();
      times.push(performance.now() - started);
    }
    this.report(title, [median(times), (cpuMilliseconds(pid) - cpu) / runs, peakMegabytes(pid), this.callerPeak]);
  }

  async close(): Promise<void> {
    await this.server?.stop();
    this.listener.close();
  }
}
