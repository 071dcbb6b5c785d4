import { expect } from 'vitest';
import { orders } from '../../support/configs.ts';
import { eventually } from '../../support/eventually.ts';
import { startListener } from '../../support/recording-listener.ts';
import { startScriptedOrg } from '../../support/scripted-org.ts';
import { startTestHub } from '../../support/test-hub.ts';

export const CHANNEL = '/data/OpportunityChangeEvent';
export const WON = { on: 'becomes-true', when: 'StageName = "Closed Won"' };
export const ORG_FIELDS = { Name: 'string', StageName: 'picklist', Amount: 'currency', Description: 'textarea' };
export const FIELDS = { Name: 'text', StageName: 'text', Amount: 'number', Description: 'text' };

/** A scripted org that feeds a hub, whose rule sends opportunities to a listener. `before` fills the org first. */
export async function startCrm({
  orgFields = {},
  fields = {},
  rule = {},
  source = {},
  before = (_org) => {},
  ...more
} = {}) {
  const org = await startScriptedOrg({ Opportunity: { ...ORG_FIELDS, ...orgFields } });
  before(org);
  const listener = await startListener();
  const settings = orders(listener.url, {
    rule,
    objects: { Opportunity: { fields: { ...FIELDS, ...fields } } },
    sources: { crm: { ...org.source, channels: [CHANNEL], ...source } },
    ...more,
  });
  const hub = await startTestHub(settings);
  const status = async () => (await hub.get('/v1/sources')).sources[0];
  return {
    org,
    hub,
    listener,
    settings,
    status,
    sent: () => listener.accepted.map(({ fields }) => fields),
    /** Waits until the source has stored the event, and all that follows from it is delivered. */
    async reach(replayId: number, part = CHANNEL) {
      await eventually(async () =>
        expect((await status()).positions).toContainEqual({ part, at: replayId, lag: null }),
      );
      await hub.idle();
    },
    async load() {
      await hub.post('/v1/sources/crm/loads/Opportunity');
      return this.loaded();
    },
    async loaded() {
      await eventually(async () => expect((await hub.get('/v1/sources/crm/loads/Opportunity')).state).toBe('done'));
      await hub.idle();
    },
    async alerts() {
      await hub.idle();
      const { events } = await hub.get('/v1/events/Postrider_Alert__e');
      return events.filter(({ fields }) => fields.Kind__c === 'source-gap').map(({ fields }) => fields.Text__c);
    },
    unread: async () => (await hub.get('/v1/sources/crm/unread')).events,
  };
}
