import { pino } from 'pino';
import { onTestFinished } from 'vitest';
import { loadConfig } from '../../src/config/load.ts';
import { type Hub, type HubOptions, startHub } from '../../src/hub.ts';
import { newSite, type Site } from './configs.ts';
import { HubClient } from './hub-client.ts';

type Options = Partial<HubOptions> & { site?: Site };

/** A real hub in the test's own process. */
export class TestHub extends HubClient {
  /** What it has logged. */
  readonly logs: { level: number; msg: string; err?: Error }[] = [];
  private hub?: Hub;

  constructor(
    readonly site: Site,
    private settings: object,
    private readonly options: Partial<HubOptions>,
  ) {
    super('');
  }

  /** Starts it again on the same data, with new settings if they are given. */
  async restart(settings = this.settings) {
    await this.stop();
    this.settings = settings;
    const logger = pino({}, { write: (line) => void this.logs.push(JSON.parse(line)) });
    this.hub = await startHub(loadConfig(this.site.write(settings)), { logger, ...this.options });
    this.url = this.hub.url;
    return this;
  }

  async reload(settings: object) {
    this.settings = settings;
    this.site.write(settings);
    await this.hub?.reload();
  }

  protected override faults() {
    return this.logs.map(({ err }) => (err ? `\n${err.stack}` : '')).join('');
  }

  async stop() {
    await this.hub?.stop();
  }
}

/** Starts a hub that stops with the test. `settings` is the content of its postrider.yaml. */
export async function startTestHub(settings: object, { site, ...options }: Options = {}) {
  const hub = new TestHub(site ?? (await newSite()), settings, options);
  onTestFinished(() => hub.stop());
  return hub.restart();
}
