import type { Channel } from '../../model/channel.ts';
import { describe, summarise } from '../describe.ts';
import { avroSchemaOf, envelopeSchemaOf, schemaIdOf, streamedName } from '../event-schema.ts';
import { API_VERSION } from '../exchange.ts';
import { accessTo } from '../records/access.ts';
import { relationshipsOf } from '../records/relationships.ts';
import { MAX_COLLECTION } from '../refusals.ts';
import { notFound } from '../salesforce-error.ts';
import { channelOf, type RestReply, type RestRequest, type RestRoute } from './route.ts';

const OLDEST_LISTED = 31;

/** Salesforce has three releases a year, and version 32 was Winter '15. */
export const VERSIONS = Array.from({ length: API_VERSION - OLDEST_LISTED + 1 }, (_, index) => {
  const number = OLDEST_LISTED + index;
  const label = `${['Spring', 'Summer', 'Winter'][number % 3]} '${15 + Math.floor((number - 32) / 3)}`;
  return { label, url: `/services/data/v${number}.0`, version: `${number}.0` };
});

/** The hub has no quotas, so each is the largest number that every client can read. */
const LIMITS = Object.fromEntries(
  ['DailyApiRequests', 'DailyDeliveredPlatformEvents', 'HourlyPublishedPlatformEvents'].map((name) => [
    name,
    { Max: 2 ** 31 - 1, Remaining: 2 ** 31 - 1 },
  ]),
);

function isVisible(request: RestRequest, channel: Channel): boolean {
  const { read, write } = accessTo(request, channel);
  return read || write;
}

function visibleChannels(request: RestRequest): Channel[] {
  return request.hub.config.channels.all.filter((channel) => isVisible(request, channel));
}

/** As in Salesforce, what a caller has no access to does not exist. */
function visible(request: RestRequest, channel: Channel | undefined): Channel {
  if (channel && isVisible(request, channel)) return channel;
  throw notFound();
}

function eventSchema(request: RestRequest, isWanted: (channel: Channel) => boolean): unknown {
  const channel = visible(request, request.hub.config.channels.all.find(isWanted));
  const compact = request.query.get('payloadFormat')?.toUpperCase() === 'COMPACT';
  return { ...(compact ? avroSchemaOf(channel) : envelopeSchemaOf(channel)), uuid: schemaIdOf(channel) };
}

function get(path: string, answer: (request: RestRequest) => unknown): RestRoute {
  return { method: 'GET', path, handle: (request): RestReply => ({ status: 200, body: answer(request) }) };
}

/** What the hub says about itself and its channels. */
export const CATALOGUE_ROUTES: readonly RestRoute[] = [
  get('', ({ version }) =>
    Object.fromEntries(
      ['sobjects', 'composite', 'query', 'limits'].map((name) => [name, `/services/data/v${version}/${name}`]),
    ),
  ),
  get('limits', () => LIMITS),
  get('sobjects', (request) => ({
    encoding: 'UTF-8',
    maxBatchSize: MAX_COLLECTION,
    sobjects: visibleChannels(request).map((channel) =>
      summarise(channel, accessTo(request, channel), request.version),
    ),
  })),
  get('sobjects/{channel}', (request) => {
    const channel = visible(request, channelOf(request));
    return { objectDescribe: summarise(channel, accessTo(request, channel), request.version), recentItems: [] };
  }),
  get('sobjects/{channel}/describe', (request) => {
    const channel = visible(request, channelOf(request));
    return describe(channel, accessTo(request, channel), request.version, relationshipsOf(request, channel));
  }),
  get('sobjects/{name}/eventSchema', (request) =>
    eventSchema(request, (channel) => streamedName(channel).toLowerCase() === request.params.name?.toLowerCase()),
  ),
  get('event/eventSchema/{id}', (request) =>
    eventSchema(request, (channel) => schemaIdOf(channel) === request.params.id),
  ),
];
