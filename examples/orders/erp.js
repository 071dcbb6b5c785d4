import { join } from 'node:path';
import { openInbox, startListener } from 'postrider/client';

/** Enough to outlast the example's deadline, so that the order becomes a dead letter. */
const REFUSALS = 4;

/** Stands for an ERP system: it takes orders, but refuses one of them for a while. */
export async function startErp(folder) {
  let refusals = 0;
  const inbox = await openInbox({
    file: join(folder, 'erp-inbox.db'),
    handle: ({ fields }) => console.log(`ERP took order ${fields.OrderNumber__c}: ${fields.Name}, ${fields.Amount}`),
  });
  const listener = await startListener({
    inbox,
    port: 0,
    screen(messages) {
      if (!messages.some(({ fields }) => fields.OrderNumber__c === 'SO-1004') || ++refusals > REFUSALS)
        return undefined;
      console.log(`ERP refused order SO-1004 (${refusals} of ${REFUSALS} times)`);
      return { fault: 'The customer has no credit limit yet' };
    },
  });
  return { url: listener.url, close: () => listener.close().then(() => inbox.close()) };
}
