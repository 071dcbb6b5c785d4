import { soapApiUrl } from '../../delivery/outbound-message/contract.ts';
import { SECOND } from '../../model/duration.ts';
import { Problem } from '../../model/problem.ts';
import type { XmlNode } from '../../model/xml-tree.ts';
import type { Services } from '../../services/services.ts';
import { type Caller, nameOf, publisherOf, userIdOf } from '../caller.ts';
import { type Exchange, instanceUrl } from '../exchange.ts';
import { SalesforceError } from '../salesforce-error.ts';
import { IDLE_LIMITS } from '../sessions.ts';
import { elements, textOf } from '../soap/xml.ts';

/** The content of a `GetUserInfoResult`. Some clients read it by position, so none of Salesforce's members is left out. */
export function userInfoXml({ config }: Services, caller: Caller): string {
  return elements({
    accessibilityMode: false,
    chatterExternal: false,
    currencySymbol: null,
    orgAttachmentFileSizeLimit: 0,
    orgDefaultCurrencyIsoCode: null,
    orgDefaultCurrencyLocale: null,
    orgDisallowHtmlAttachments: false,
    orgHasPersonAccounts: false,
    organizationId: config.organizationId,
    organizationMultiCurrency: false,
    organizationName: 'Postrider',
    profileId: null,
    roleId: null,
    sessionSecondsValid: IDLE_LIMITS.access / SECOND,
    userDefaultCurrencyIsoCode: null,
    userEmail: '',
    userFullName: nameOf(caller),
    userId: userIdOf(publisherOf(caller)),
    userLanguage: 'en_US',
    userLocale: 'en_US',
    userName: nameOf(caller),
    userTimeZone: 'GMT',
    userType: 'Standard',
    userUiSkin: 'Theme3',
  });
}

/** `api` and `version` are as the path has them, such as `u` and `66.0`. */
export async function soapLogin(exchange: Exchange, call: XmlNode, api: string, version: string): Promise<string> {
  const { hub, sessions, request } = exchange;
  try {
    const client = hub.gate.bySecret(request, textOf(call, 'password'), textOf(call, 'username'));
    const result = elements({
      metadataServerUrl: null,
      passwordExpired: false,
      sandbox: false,
      serverUrl: soapApiUrl(instanceUrl(exchange), api, version, hub.config.organizationId),
      sessionId: await sessions.issue(client, 'access'),
      userId: userIdOf(publisherOf({ client })),
    });
    return `<result>${result}<userInfo>${userInfoXml(hub, { client })}</userInfo></result>`;
  } catch (error) {
    if (!(error instanceof Problem && error.code === 'unauthenticated')) throw error;
    const advice = "The username is a client's name, and the password is its secret, with no security token after it.";
    throw new SalesforceError(400, 'INVALID_LOGIN', `Invalid username or password. ${advice}`);
  }
}
