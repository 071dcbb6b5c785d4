import type { OutboundMessageDestination } from '../../config/destination.ts';
import { messageOf } from '../../model/problem.ts';
import { Endpoint } from '../http/endpoint.ts';
import { compareFields, type Difference, settingOf } from './compare-fields.ts';
import { sendsSalesforceIds } from './contract.ts';
import { type ListenerContract, readWsdl } from './read-wsdl.ts';

export type { Difference };

const LEVELS = ['error', 'warning', 'note'];

function* compareIds(destination: OutboundMessageDestination, { idType }: ListenerContract): Iterable<Difference> {
  const { name, channel, idField } = destination;
  const wantsSalesforceIds = idType === 'ID';
  if (idField) {
    const shape = wantsSalesforceIds ? ', so each of its values must be a Salesforce ID of 18 characters' : '';
    yield { level: 'note', message: `${idField.name} is sent as Id${shape}.` };
    if (idField.required) return;
    const advice = `Set required: true on it in ${settingOf(channel)}.fields.`;
    yield { level: 'warning', message: `A record without ${idField.name} is sent with no Id. ${advice}` };
  } else if (wantsSalesforceIds && !sendsSalesforceIds(destination)) {
    const message =
      `The listener takes only an Id of 18 letters and digits, and ${channel.name} may have others, such as UUIDs. ` +
      `Set id: salesforce in ${settingOf(channel)}, or name the field that holds the ID which the listener knows in ` +
      `destinations.${name}.idField.`;
    yield { level: 'error', message };
  } else if (wantsSalesforceIds) {
    const advice = `Publish those that the listener already has under the same id, or set destinations.${name}.idField.`;
    yield { level: 'note', message: `Records are sent under their own ID. ${advice}` };
  }
}

function* compareEnvelope(destination: OutboundMessageDestination, contract: ListenerContract): Iterable<Difference> {
  const { channel, batchSize, actionId, apiVersion } = destination;
  const at = `destinations.${destination.name}`;
  if (contract.object !== channel.name) {
    const advice = `Declare ${contract.object}, spelt just so, and set ${at}.object to it.`;
    yield {
      level: 'error',
      message: `The listener expects ${contract.object}, but is sent ${channel.name}. ${advice}`,
    };
  }
  if (batchSize > contract.mostNotifications) {
    const most = contract.mostNotifications;
    yield {
      level: 'error',
      message: `The listener takes at most ${most} in a request. Set ${at}.batchSize to ${most}.`,
    };
  }
  const { address } = new Endpoint(destination.url);
  const theirs = contract.address && URL.canParse(contract.address) ? new Endpoint(contract.address).address : address;
  if (theirs !== address) {
    yield {
      level: 'note',
      message: `The WSDL names ${theirs}, and messages go to ${address}. If that is wrong, correct ${at}.url.`,
    };
  }
  const message =
    `A WSDL does not say which sender a listener accepts. ActionId is sent as ${actionId}, and callback URLs have ` +
    `version ${apiVersion}. If the listener checks them, copy organizationId, ${at}.actionId and ${at}.apiVersion ` +
    'from a message that it has taken.';
  yield { level: 'note', message };
}

/** How a destination differs from the contract that its listener was built from, worst first. */
export function compareWithWsdl(destination: OutboundMessageDestination, wsdl: string): Difference[] {
  let contract: ListenerContract;
  try {
    contract = readWsdl(wsdl);
  } catch (error) {
    const why = messageOf(error).replace(/\.$/, '');
    const advice = 'Give the WSDL of the outbound message itself, saved as UTF-8, not the enterprise or partner WSDL.';
    return [{ level: 'error', message: `The file is not the WSDL of an outbound message (${why}). ${advice}` }];
  }
  return [
    ...compareEnvelope(destination, contract),
    ...compareIds(destination, contract),
    ...compareFields(destination, contract.fields),
  ].sort((a, b) => LEVELS.indexOf(a.level) - LEVELS.indexOf(b.level));
}
