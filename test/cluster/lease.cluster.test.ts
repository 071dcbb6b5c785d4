import { expect, test } from 'vitest';
import { queryOnce } from '../services/postgres.ts';
import { orders } from '../support/configs.ts';
import { eventually } from '../support/eventually.ts';
import { startListener } from '../support/recording-listener.ts';
import { startTestHub } from '../support/test-hub.ts';

test('a node that is close to losing its jobs sends nothing, though it still has them', async () => {
  const listener = await startListener();
  const hub = await startTestHub(orders(listener.url));
  const query = (text: string) => queryOnce(hub.site.backend.database, text);
  const lastHeartbeat = async () => (await query('SELECT seen_at FROM nodes'))[0]?.seen_at;
  async function nextHeartbeat() {
    const last = await lastHeartbeat();
    await eventually(async () => expect(await lastHeartbeat()).not.toBe(last));
  }

  await query(`
    CREATE FUNCTION backdate() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.seen_at = NEW.seen_at - 10500; RETURN NEW; END';
    CREATE TRIGGER backdate BEFORE INSERT ON nodes FOR EACH ROW EXECUTE FUNCTION backdate()`);
  await nextHeartbeat();
  await hub.process({ fields: { Name: 'a' } });
  await nextHeartbeat();
  expect(listener.requests).toEqual([]);

  await query('DROP TRIGGER backdate ON nodes');
  await hub.until({ delivered: 1 });
});
