import { z } from 'zod';
import type { Channel } from '../../model/channel.ts';
import type { Event } from '../../model/event.ts';
import { RawJson, toJson } from '../../model/json.ts';
import { isPlainObject } from '../../model/values.ts';
import { unique } from '../../runtime/collections.ts';
import { splitUrl } from '../exchange.ts';
import { malformed } from '../refusals.ts';
import { asSalesforceError, SalesforceError } from '../salesforce-error.ts';
import { typeIn } from './collection.ts';
import type { Dispatch } from './dispatch.ts';
import { halted, References } from './references.ts';
import { errorReply, type RestContext, type RestReply, type RestRequest, type RestRoute } from './route.ts';

const MAX_SUBREQUESTS = 25;
/** Each read may give several megabytes, and all are held until the last. */
const MOST_ANSWERED_MB = 16;

const subrequestSchema = z.object({
  method: z.string(),
  url: z.string(),
  referenceId: z.string().regex(/^\w+$/, 'Must have only letters, digits and underscores'),
  body: z.unknown().optional(),
  httpHeaders: z.record(z.string(), z.string()).nullish(),
});
const bodySchema = z.object({
  allOrNone: z.union([z.boolean(), z.stringbool()]).nullish(),
  compositeRequest: z
    .array(z.unknown())
    .max(MAX_SUBREQUESTS, `Must have at most ${MAX_SUBREQUESTS} subrequests`)
    .pipe(z.array(subrequestSchema))
    .refine(
      (all) => unique(all.map(({ referenceId }) => referenceId)).length === all.length,
      'A referenceId is used twice',
    ),
});
type Subrequest = z.output<typeof subrequestSchema>;

const UNDONE = errorReply(
  halted('The transaction was rolled back since another operation in the same transaction failed.'),
);

function mayChangeRecords({ hub }: RestContext, { method, url, body }: Subrequest): boolean {
  const isEvent = (name: unknown): boolean =>
    typeof name === 'string' && hub.config.channels.get(name)?.kind === 'event';
  const [first, second] = splitUrl(url).path.split('/').slice(4);
  if (method === 'GET' || (first === 'sobjects' && isEvent(second))) return false;
  const records =
    first === 'composite' && method === 'POST' && !url.includes('?') && isPlainObject(body) && body.records;
  return !(Array.isArray(records) && records.every((record) => isEvent(typeIn(record))));
}

/** A collection answers 200 even when some of its records fail. */
function hasFailed({ status, body }: RestReply): boolean {
  return status >= 300 || (Array.isArray(body) && body.some((result) => result?.success === false));
}

function readComposite(request: RestRequest): z.output<typeof bodySchema> {
  const { data, error } = bodySchema.safeParse(request.body);
  if (!data)
    throw malformed(
      error.issues
        .slice(0, 5)
        .map(({ path, message }) => `${path.join('.') || 'The body'}: ${message}.`)
        .join(' '),
    );
  const early = data.allOrNone && data.compositeRequest.slice(0, -1).find((part) => mayChangeRecords(request, part));
  if (!early) return data;
  const reason = 'The hub cannot undo a change to a record, so under allOrNone only the last subrequest may make one';
  throw new SalesforceError(
    400,
    'INVALID_INPUT',
    `${reason}, and ${early.referenceId} is not the last. Nothing was done.`,
  );
}

async function runComposite(dispatch: Dispatch, request: RestRequest): Promise<RestReply> {
  const { allOrNone, compositeRequest: parts } = readComposite(request);
  const { hub, caller } = request;
  let answered = 0;
  const references = new References();
  const waiting = new Map<Channel, Event[]>();
  const publish: RestContext['publish'] = async (channel, events) =>
    waiting.set(channel, [...(waiting.get(channel) ?? []), ...events]);

  const run = async ({ method, url, body, httpHeaders }: Subrequest): Promise<RestReply> => {
    if (answered > MOST_ANSWERED_MB * 2 ** 20) {
      throw halted(
        `The subrequests before this one have answered with more than ${MOST_ANSWERED_MB} MB. Send it by itself.`,
      );
    }
    const own = Object.entries(httpHeaders ?? {}).map(([name, value]) => [name.toLowerCase(), value]);
    const context = { hub, caller, publish, headers: { ...request.headers, ...Object.fromEntries(own) } };
    const filled = references.inBody(body);
    // The whole request's allOrNone overrides a collection's own.
    const strict = allOrNone && url.includes('/composite/sobjects');
    const target = strict && method === 'DELETE' ? url.replace('?', '?allOrNone=true&') : url;
    return dispatch(context, {
      method,
      url: references.inUrl(target),
      body: strict && isPlainObject(filled) ? { ...filled, allOrNone } : filled,
    });
  };

  let replies: RestReply[] = [];
  for (const part of parts) {
    const reply = await run(part).catch((error) => errorReply(asSalesforceError(error, hub.logger)));
    if (allOrNone && hasFailed(reply)) {
      replies = parts.map((other) => (other === part ? reply : UNDONE));
      waiting.clear();
      break;
    }
    const json = toJson(reply.body ?? null);
    if (reply.status < 300) references.add(part.referenceId, json);
    answered += json.length;
    replies.push({ ...reply, body: new RawJson(json) });
  }
  await Promise.all([...waiting].map(([channel, events]) => request.publish(channel, events)));

  const compositeResponse = replies.map(({ status, body, headers = {} }, index) => {
    return { body, httpHeaders: headers, httpStatusCode: status, referenceId: parts[index]?.referenceId };
  });
  return { status: 200, body: { compositeResponse } };
}

/** `POST composite`. Its events are logged together at the end, so that `allOrNone` can hold them back. */
export function compositeRoute(dispatch: Dispatch): RestRoute {
  return { method: 'POST', path: 'composite', handle: (request) => runComposite(dispatch, request) };
}
