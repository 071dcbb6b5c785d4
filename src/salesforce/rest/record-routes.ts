import { asSalesforceId } from '../../model/salesforce-id.ts';
import { destinationsOf } from '../records/access.ts';
import { SeveralRecords } from '../records/identifiers.ts';
import { notFound } from '../salesforce-error.ts';
import { recordUrl } from './record-json.ts';
import { READ_ROUTES } from './record-reads.ts';
import { WRITE_ROUTES } from './record-writes.ts';
import { channelOf, type RestReply, type RestRequest, type RestRoute } from './route.ts';

/** A key's value that several records have is answered with their URLs. */
function offeringChoices(route: RestRoute): RestRoute {
  return {
    ...route,
    async handle(request) {
      try {
        return await route.handle(request);
      } catch (error) {
        if (!(error instanceof SeveralRecords)) throw error;
        return { status: 300, body: error.ids.map((id) => recordUrl(request.version, channelOf(request).name, id)) };
      }
    },
  };
}

/** Some listeners ask for the name of the message that an `ActionId` stands for. */
function describeAction(request: RestRequest): RestReply {
  const wanted = asSalesforceId(request.params.id ?? '');
  const destination = destinationsOf(request).find(({ actionId }) => actionId === wanted);
  if (!destination) throw notFound();
  const { actionId: Id, name: Name } = destination;
  return { status: 200, body: { attributes: { type: 'WorkflowOutboundMessage' }, Id, Name } };
}

/** Every REST call on an object but describe and `POST composite/sobjects`. */
export const RECORD_ROUTES: readonly RestRoute[] = [
  ...[...READ_ROUTES, ...WRITE_ROUTES].map(offeringChoices),
  { method: 'GET', path: 'tooling/sobjects/WorkflowOutboundMessage/{id}', handle: describeAction },
];
