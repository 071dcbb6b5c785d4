import type { Config } from '../config/config.ts';
import type { Source } from '../config/sections/sources.ts';
import { counted } from '../model/counts.ts';
import { didYouMean } from '../model/names.ts';
import { messageOf } from '../model/problem.ts';
import { type FieldMap, FieldMaps } from '../sources/field-map.ts';
import { typeOf } from '../sources/source-types.ts';
import { part, table } from './output.ts';

const MESSAGES = 200;
const MOST_REASONS = 5;

interface ChannelSample {
  readonly channel: string;
  readonly mapped: { field: string; from: string }[];
  readonly missing: { field: string; from: string }[];
  readonly ignored: string[];
}

interface SourceSample {
  readonly source: string;
  /** False if the source cannot be reached, a field is missing or a message is unreadable. */
  readonly ok: boolean;
  readonly fault?: string;
  readonly read: number;
  readonly channels: ChannelSample[];
  readonly unread: { position: string; reason: string }[];
}

function channelSample({ channel, mapping, missing, ignored }: FieldMap): ChannelSample {
  const view = (fields: typeof missing): ChannelSample['mapped'] =>
    fields.map(({ field, from }) => ({ field: field.name, from }));
  const mapped = view(mapping.fields.filter((field) => !missing.includes(field)));
  return { channel: channel.name, mapped, missing: view(missing), ignored: [...ignored] };
}

async function sampleSource(source: Source): Promise<SourceSample> {
  const maps = new FieldMaps(source.mappings);
  try {
    const readings = await (await typeOf(source)).sample(source, maps, MESSAGES);
    const unread = readings
      .filter((reading) => reading.reason !== undefined)
      .map(({ part, offset, reason }) => ({ position: `${part}@${offset}`, reason }));
    const channels = maps.all.filter((map) => map.suppliedNames).map(channelSample);
    const ok = unread.length === 0 && channels.every(({ missing }) => missing.length === 0);
    return { source: source.name, ok, read: readings.length, channels, unread };
  } catch (error) {
    return { source: source.name, ok: false, fault: messageOf(error), read: 0, channels: [], unread: [] };
  }
}

/** Reads a little of each source, with no hub, and says what is mapped, ignored and missing. */
export function sampleSources(config: Config): Promise<SourceSample[]> {
  return Promise.all(config.sources.all.map(sampleSource));
}

function describeChannel({ channel, mapped, missing, ignored }: ChannelSample): string[] {
  const hint = (from: string): string => (ignored.length > 0 ? ` ${didYouMean(from, ignored)}` : '');
  const rows = [
    ...mapped.map(({ field, from }) => ({ field, state: 'mapped', from })),
    ...missing.map(({ field, from }) => ({ field, state: 'missing', from: `There is no ${from}.${hint(from)}` })),
    ...ignored.map((from) => ({ field: null, state: 'ignored', from })),
  ];
  return part(channel, rows.length, table(rows, { field: (r) => r.field, state: (r) => r.state, from: (r) => r.from }));
}

export function describeSamples(samples: readonly SourceSample[]): string[] {
  if (samples.length === 0) return ['No sources are configured.'];
  return samples.flatMap(({ source, fault, read, channels, unread }, index) => [
    ...(index > 0 ? [''] : []),
    `Source ${source}: ${fault ?? `read ${counted(read, 'message')}.`}`,
    ...channels.flatMap(describeChannel),
    ...part(
      `Cannot read ${counted(unread.length, 'message')}`,
      unread.length,
      unread.slice(0, MOST_REASONS).map(({ position, reason }) => `${position}  ${reason}`),
    ),
  ]);
}
