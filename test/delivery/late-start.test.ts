import { expect, test } from 'vitest';
import { transportWith } from '../support/destinations.ts';
import { scriptedServer } from '../support/http-server.ts';
import { notification } from '../support/outbound-messages.ts';

test.each(['outbound-message', 'webhook'])(
  'a request of type %s is not written if its node may have lost the destination while it was connecting',
  async (type) => {
    const { url, requests } = await scriptedServer((response) => response.end());
    const { transport, send } = await transportWith({ type, url });
    let isOwner = true;
    const outcome = transport.send([{ ...notification(1, {}), mayStart: () => isOwner }]);
    isOwner = false;
    expect((await outcome).failure.reason).toContain('lost touch with the store');
    await send();
    expect(requests).toHaveLength(1);
  },
);
