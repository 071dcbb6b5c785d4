import { validate as isUuid } from 'uuid';
import type { Channel } from '../../model/channel.ts';
import { asSalesforceId } from '../../model/salesforce-id.ts';
import { withinLimit } from '../refusals.ts';
import { SalesforceError } from '../salesforce-error.ts';
import { type Asker, objectsFor } from './access.ts';
import { orRefusal } from './save.ts';
import { findTargets } from './targets.ts';
import { deleting, type Write } from './write.ts';

/** An ID such as 17 may be meant for one object and exist only in another. */
function isDistinctive({ idStyle }: Channel, id: string): boolean {
  return idStyle === 'salesforce' ? asSalesforceId(id) !== undefined : isUuid(id);
}

/** The deletions of those IDs that the object has, or had: a repeated call must not move on to another object's record. */
async function deletionsIn({ hub }: Asker, channel: Channel, ids: readonly string[]): Promise<(Write | undefined)[]> {
  const all = ids.map((id) => orRefusal(() => deleting(channel, id)));
  const writes = all.filter((write): write is Write => !(write instanceof SalesforceError));
  const targets = await findTargets(hub, channel, writes);
  const found = writes.filter((_, index) => (targets[index] as Partial<SalesforceError>).errorCode !== 'NOT_FOUND');
  return all.map((write) => found.find((other) => other === write));
}

/** A call that deletes several records names no object, so each that the caller may write is tried. */
export async function deletionsOf(asker: Asker, ids: readonly string[]): Promise<(Write | SalesforceError)[]> {
  withinLimit(ids);
  const objects = objectsFor(asker, 'write');
  const byObject = await Promise.all(objects.map((channel) => deletionsIn(asker, channel, ids)));
  return ids.map((id, index) => {
    const [write, other] = byObject.flatMap((writes) => writes[index] ?? []);
    if (!write)
      return new SalesforceError(404, 'INVALID_CROSS_REFERENCE_KEY', 'No record that you may delete has this ID.');
    if (!other && (objects.length === 1 || isDistinctive(write.channel, id))) return write;
    const message = "This call names no object, and the ID does not say which is meant. Delete it at its object's URL.";
    return new SalesforceError(400, 'INVALID_ID_FIELD', message);
  });
}
