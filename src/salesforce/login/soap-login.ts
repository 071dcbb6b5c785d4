import { SECOND } from '../../model/duration.ts';
import { Problem } from '../../model/problem.ts';
import { childNamed, type XmlNode } from '../../model/xml-tree.ts';
import type { Services } from '../../services/services.ts';
import { type Caller, nameOf, publisherOf, userIdOf } from '../caller.ts';
import { type Exchange, instanceUrl } from '../exchange.ts';
import { SalesforceError } from '../salesforce-error.ts';
import { IDLE_LIMITS } from '../sessions.ts';
import { elements } from '../soap/xml.ts';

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

/** `endpoint` is the part of the path after `/services/Soap/`, such as `u/66.0`. */
export async function soapLogin(exchange: Exchange, call: XmlNode, endpoint: string): Promise<string> {
  const { hub, sessions, request } = exchange;
  const given = (name: string): string => childNamed(call, name)?.text.trim() ?? '';
  try {
    const client = hub.gate.bySecret(request, given('password'), given('username'));
    const result = elements({
      metadataServerUrl: null,
      passwordExpired: false,
      sandbox: false,
      serverUrl: `${instanceUrl(exchange)}/services/Soap/${endpoint}/${hub.config.organizationId.slice(0, 15)}`,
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
