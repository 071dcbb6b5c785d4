import { z } from 'zod';
import { channelOf } from '../../../client/streamed-event.ts';
import { ALERTS } from '../../../model/alert.ts';
import type { Channel } from '../../../model/channel.ts';
import { Names } from '../../../model/names.ts';
import { unique } from '../../../runtime/collections.ts';
import type { Resolver } from '../../resolver.ts';
import { apiName, list, named, nothing, section, text } from '../../settings.ts';
import { type OrgLogin, orgLoginShape, resolveOrgLogin } from '../org-login.ts';
import type { SourceContext } from '../sources.ts';
import { type FieldMapping, fieldMappingShape, resolveFieldMapping, type SourceBase } from './field-mapping.ts';

export const salesforceSourceSchema = section({
  type: z.literal('salesforce'),
  ...orgLoginShape,
  channels: list(text).default([]).describe("The org's channels, such as /data/AccountChangeEvent, or declared names."),
  objects: named(
    apiName,
    z
      .preprocess(
        (value) => value || {},
        section({ from: apiName.optional().describe("The org's name for it, if it differs."), ...fieldMappingShape }),
      )
      .meta({ shorthand: nothing }),
  ).describe("How objects and events are fed, by the hub's name."),
});

/** An object or an event type of the org, and where the hub keeps it. */
export interface Feed {
  /** The org's name for it. */
  readonly name: string;
  readonly mapping: FieldMapping;
}

/** A streaming channel of the org. */
export interface OrgChannel {
  /** Such as `/data/AccountChangeEvent`. */
  readonly path: string;
  readonly feeds: Names<Feed>;
  /** Whether only the org knows which of the feeds it carries. */
  readonly shared: boolean;
}

export interface SalesforceSource extends SourceBase {
  readonly type: 'salesforce';
  readonly login: OrgLogin;
  readonly channels: readonly OrgChannel[];
}

const SHARED = /^\/(data\/ChangeEvents|(data|event)\/\w+__chn)$/;
const SINGLE = /^(?:\/data\/(\w+?)(__)?ChangeEvent|\/event\/(\w+)|(\w+))$/;

const kindOn = (path: string): Channel['kind'] => (path.startsWith('/event/') ? 'event' : 'object');

/** `listed` are the feeds that have settings of their own. */
function resolveChannel(entry: string, all: Names<Feed>, listed: Feed[], at: Resolver): OrgChannel | undefined {
  if (SHARED.test(entry)) {
    const feeds = all.all.filter(({ mapping }) => mapping.channel.kind === kindOn(entry));
    if (feeds.length === 0) return at.mistake(`No ${kindOn(entry)} is declared for this channel to feed.`);
    const chosen = feeds.filter((feed) => listed.includes(feed));
    return { path: entry, feeds: new Names(chosen.length > 0 ? chosen : feeds), shared: true };
  }
  const [, object, custom, event, bare] = SINGLE.exec(entry) ?? [];
  const name = object ? object + (custom ? '__c' : '') : (event ?? bare);
  if (!name)
    return at.mistake('Must be a channel such as /data/AccountChangeEvent, /data/ChangeEvents or /event/Order__e.');
  const feed = at.find(all, name, 'declared object or event');
  if (!feed) return undefined;
  const { kind, name: declared } = feed.mapping.channel;
  if (!bare && kind !== kindOn(entry)) return at.mistake(`Declare ${declared} under ${kindOn(entry)}s.`);
  const path = bare ? (kind === 'event' ? `/event/${feed.name}` : channelOf(feed.name)) : entry;
  return { path, feeds: new Names([feed]), shared: false };
}

export function resolveSalesforceSource(
  name: string,
  raw: z.output<typeof salesforceSourceSchema>,
  { channels: declared }: SourceContext,
  at: Resolver,
): SalesforceSource | undefined {
  const login = resolveOrgLogin(raw, at);
  const listed = at.at('objects').each(raw.objects, (object, { from, ...mapping }, here): Feed | undefined => {
    const channel = here.find(declared, object, 'object or event');
    return channel && { name: from ?? channel.name, mapping: resolveFieldMapping(channel, mapping, here) };
  });
  const byOrgName = new Names(listed);
  const twin = listed.find((feed) => byOrgName.get(feed.name.toLowerCase()) !== feed);
  if (twin) at.at('objects').mistake(`Two of these come from ${twin.name}. Give one of them a source of its own.`);
  const plain = declared.all
    .filter((channel) => channel !== ALERTS && !byOrgName.get(channel.name))
    .filter((channel) => !listed.some(({ mapping }) => mapping.channel === channel))
    .map((channel) => ({ name: channel.name, mapping: resolveFieldMapping(channel, { map: {}, without: [] }, at) }));
  const all = new Names([...plain, ...listed]);

  const channels = raw.channels.flatMap(
    (entry, index) => resolveChannel(entry, all, listed, at.at('channels', index)) ?? [],
  );
  if (unique(channels.map(({ path }) => path)).length < channels.length) {
    at.at('channels').mistake('A channel is named twice.');
  }
  const mappings = unique(channels.flatMap(({ feeds }) => feeds.all.map((feed) => feed.mapping)));
  const idle = listed.find(({ mapping }) => !mappings.includes(mapping));
  if (idle && channels.length === raw.channels.length) {
    at.at('objects', idle.mapping.channel.name).mistake(`None of channels carries ${idle.name}. Add it there.`);
  }
  return login && { name, type: 'salesforce', login, channels, mappings };
}
