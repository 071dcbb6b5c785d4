import { z } from 'zod';
import { operation } from './operation.ts';

export const reloadConfig = operation({
  method: 'POST',
  path: '/v1/config/reload',
  summary: 'Read the config file again on the node that answers. A bad file leaves the old config running',
  access: 'admin',
  input: z.strictObject({}),
  output: z.object({ node: z.string() }),
  async run(hub) {
    await hub.reload();
    return { node: hub.node };
  },
});
