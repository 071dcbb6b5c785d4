import { setMaxListeners } from 'node:events';
import type { SalesforceSource } from '../../config/sections/sources/salesforce.ts';
import { MINUTE } from '../../model/duration.ts';
import { parseJson } from '../../model/json.ts';
import { Org } from '../../org/org.ts';
import type { Loop } from '../../runtime/loop.ts';
import type { Services } from '../../services/services.ts';
import { loadTopic, rowsPart } from '../../store/org-loads.ts';
import type { FieldMaps } from '../field-map.ts';
import type { SourceIntake } from '../source-intake.ts';
import type { NotUnderstood, Reading, SourceReader, SourceType } from '../source-type.ts';
import { Entity, isLasting, type Row } from './entity.ts';
import { ChannelFollower } from './follow-channel.ts';
import { Loader } from './loader.ts';
import { OrgIntake } from './org-intake.ts';
import { readBatch } from './read-batch.ts';
import { readRows } from './read-rows.ts';

const NO_CHANNELS = 'It has no channels. Name them, such as channels: [/data/OpportunityChangeEvent].';

class OrgReader implements SourceReader {
  private readonly source: OrgIntake;

  constructor(
    private readonly settings: SalesforceSource,
    intake: SourceIntake,
    hub: Services,
  ) {
    this.source = new OrgIntake(settings, intake, hub);
  }

  async run(loop: Loop): Promise<void> {
    const { source, settings } = this;
    if (settings.channels.length === 0) throw new Error(NO_CHANNELS);
    const run = new AbortController();
    const { signal } = run;
    setMaxListeners(0, signal);
    const faults: unknown[] = [];
    const fail = (error: unknown): void => {
      faults.push(error);
      loop.wake();
    };

    const loader = new Loader(source);
    const objects = [...source.entities.values()].filter(({ channel }) => channel.kind === 'object');
    for (const entity of objects) {
      const start = (): unknown => source.turn.run(() => loader.start(entity)).catch(fail);
      source.hub.db.signals.on(loadTopic(settings.name, entity.channel.name), start, signal);
    }
    const tasks = [
      ...settings.channels.map((channel) => new ChannelFollower(source, channel, loader).run(signal)),
      ...objects.map((entity) => loader.run(entity, signal)),
    ].map((task) => task.catch(fail));

    // Each wait in the tasks has a limit of its own, and shows as a fault when it runs out.
    while (loop.running && faults.length === 0) await loop.idle(MINUTE);
    run.abort();
    if (!loop.running) await this.close();
    await Promise.all(tasks);
    if (faults.length > 0) throw faults[0];
  }

  async reread(kept: NotUnderstood): Promise<Reading> {
    const { source } = this;
    const body = parseJson(kept.body);
    const channel = this.settings.channels.find(({ path }) => path === kept.part);
    const entity = [...source.entities.values()].find(({ channel }) => rowsPart(channel.name) === kept.part);
    const readings = await source.turn.run(async () => {
      if (channel) return (await readBatch(source, channel, source.entityOf, [body])).readings;
      if (!entity) return [];
      const { rows, readUntil } = await entity.fetch([(body as Row).Id]);
      await source.noteRead(entity, readUntil);
      return readRows(source, entity, rows, { first: kept.offset });
    });
    const understood = readings.filter((reading) => reading.reason === undefined);
    const [first] = understood;
    if (first && understood.length === readings.length) {
      return { channel: first.channel, events: understood.flatMap(({ events }) => events) };
    }
    const unread = readings.find((reading) => reading.reason !== undefined);
    return unread ?? { ...kept, reason: 'The hub has this already, or has no use for it any more. Discard it.' };
  }

  close(): Promise<void> {
    return this.source.org.close();
  }
}

/** Asks the org's describe what it supplies, and tries some rows against the declared types. */
async function sample({ name, login, channels }: SalesforceSource, maps: FieldMaps, limit: number): Promise<Reading[]> {
  if (channels.length === 0) throw new Error(NO_CHANNELS);
  const org = new Org(login);
  const noHub = { source: name, now: Date.now, records: async () => new Map() };
  const readings: Reading[] = [];
  try {
    for (const { feeds, shared } of channels) {
      for (const feed of feeds.all) {
        const entity = new Entity(org, feed, maps.of(feed.mapping.channel));
        try {
          await entity.describe();
        } catch (error) {
          // Not every object of the hub's need be the org's.
          if (shared && isLasting(error)) continue;
          throw error;
        }
        if (entity.channel.kind === 'event') continue;
        const { rows } = await entity.page(undefined, undefined, limit);
        readings.push(...(await readRows(noHub, entity, rows, { first: 1 })));
      }
    }
    return readings;
  } finally {
    await org.close();
  }
}

export const salesforceSource: SourceType<SalesforceSource> = {
  open: (source, intake, hub) => new OrgReader(source, intake, hub),
  sample,
};
