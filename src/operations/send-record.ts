import { z } from 'zod';
import { finderFor } from '../messages/selection.ts';
import { queueRecord } from '../send/send-record.ts';
import { Target } from '../send/target.ts';
import { requireRight, streamNamed } from '../services/services.ts';
import { caughtUp } from '../subscriber/caught-up.ts';
import { duplicateWarning } from '../unicity/duplicate-warning.ts';
import { type MessageView, messageSchema, viewSeqs } from './message-view.ts';
import { operation, term } from './operation.ts';

export const warning = z.string().nullable().describe('Set if the object or the table has open findings');

export const sendRecord = operation({
  method: 'POST',
  path: '/v1/destinations/{name}/send/{record}',
  summary: "Send one record's current values now, whatever the rules say. Needs the right to publish its object",
  access: 'client',
  input: z.strictObject({ name: term, record: term }),
  output: z.object({ message: messageSchema, warning }),
  async run(hub, { name, record }, caller) {
    const target = new Target(hub, name);
    const object = target.destination.channel.name;
    requireRight(caller, object, 'publish');
    target.requireObject();
    await caughtUp(hub.db, streamNamed(hub, object));
    const [message] = await hub.db.transaction(async (tx) => {
      const { outbox, seq } = await queueRecord(tx, target, record);
      const finder = finderFor(tx, outbox, hub.config);
      return viewSeqs(tx, finder, [seq], hub.config, hub.clock.now());
    });
    return { message: message as MessageView, warning: (await duplicateWarning(hub, object)) ?? null };
  },
});
