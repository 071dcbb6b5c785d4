import { onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { parseConfig } from '../../src/config/load.ts';
import { transportFor } from '../../src/transports.ts';
import { SECRETS } from './configs.ts';
import { FIELD_TYPES_BY_NAME, notification, SENDER } from './outbound-messages.ts';

/** A config whose rule sends opportunities to the destination `erp`, which has these settings. */
export function configWith(erp, rule = {}) {
  const settings = {
    clients: { ops: { secret: SECRETS.ops, admin: true } },
    objects: { Opportunity: { fields: FIELD_TYPES_BY_NAME } },
    destinations: { erp: { object: 'Opportunity', ...erp } },
    rules: { all: { object: 'Opportunity', send: 'erp', ...rule } },
  };
  return parseConfig(stringify(settings), 'postrider.yaml');
}

/** The real transport of such a destination. `send` takes each record's values, and makes them a batch. */
export async function transportWith(erp) {
  const config = configWith(erp);
  const transport = await transportFor(config.destinations.get('erp'), { config, publicUrl: SENDER.publicUrl });
  onTestFinished(() => transport.close());
  const send = (...records) =>
    transport.send((records.length > 0 ? records : [{}]).map((values, index) => notification(index + 1, values)));
  return { transport, send };
}
