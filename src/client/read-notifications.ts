import type { FieldValue, Message, Sender } from './message.ts';

/** Where `soap` puts an element's attributes. No field can have this name. */
export const ATTRIBUTES = '$attributes';

interface Notification {
  readonly Id?: unknown;
  readonly sObject?: Record<string, unknown>;
}

/** The `notifications` element, as `soap` reads it. */
export interface NotificationsElement {
  readonly OrganizationId?: string;
  readonly ActionId?: string;
  readonly SessionId?: string;
  readonly EnterpriseUrl?: string;
  readonly PartnerUrl?: string;
  readonly Notification?: Notification | Notification[];
}

function fieldValue(name: string, value: unknown): FieldValue {
  if (typeof value === 'object' && value !== null) throw new Error(`The field ${name} is not one plain value.`);
  return value as FieldValue;
}

function readNotification({ Id: id, sObject }: Notification, sender: Sender): Message {
  const { [ATTRIBUTES]: attributes, Id: recordId, ...values } = sObject ?? {};
  const type = Object.entries(attributes ?? {}).find(([name]) => name.endsWith(':type'))?.[1];
  if (typeof id !== 'string' || id === '') throw new Error('A Notification has no Id.');
  if (sObject && typeof type !== 'string') throw new Error(`The sObject of ${id} has no xsi:type.`);

  const fields: Record<string, FieldValue> = {};
  for (const name in values) fields[name] = fieldValue(name, values[name]);
  const replayId = Number(fields.ReplayId ?? Number.NaN);
  return {
    id,
    // A hub that is installed afresh starts its replay IDs again, and marks its notification IDs with a new tag.
    source: `${sender.organizationId}/${sender.actionId}/${id.slice(3, 8)}`,
    object: String(type ?? '').replace(/^.*:/, ''),
    recordId: typeof recordId === 'string' && recordId !== '' ? recordId : undefined,
    replayId: Number.isSafeInteger(replayId) ? replayId : undefined,
    change: typeof fields.ChangeType === 'string' ? fields.ChangeType : undefined,
    fields,
    sender,
  };
}

/** Throws if any notification cannot be read, so that none is acknowledged and lost. */
export function readNotifications(element: NotificationsElement | null): Message[] {
  if (!element?.Notification) throw new Error('The request has no Notification.');
  const sender: Sender = {
    organizationId: String(element.OrganizationId ?? ''),
    actionId: String(element.ActionId ?? ''),
    sessionId: element.SessionId || undefined,
    enterpriseUrl: element.EnterpriseUrl ?? '',
    partnerUrl: element.PartnerUrl ?? '',
  };
  return [element.Notification].flat().map((notification) => readNotification(notification ?? {}, sender));
}
