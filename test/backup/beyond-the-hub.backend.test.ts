import { expect, test } from 'vitest';
import { as, logIn, REST, SETTINGS } from '../salesforce/site.ts';
import { startTestHub } from '../support/test-hub.ts';
import { mirroring, startWarehouseHub } from '../warehouse/hubs.ts';
import { duckDbPlace } from '../warehouse/place.ts';
import { backUp, emptySite, restore } from './sites.ts';

test('the mirror takes the restored values, though the original wrote later ones', async () => {
  const place = await duckDbPlace();
  const original = await startWarehouseHub(mirroring(place));
  await original.deals({ id: 'a', fields: { Name: 'kept' } });
  await original.sync();
  const file = await backUp(original.site);
  await original.deals({ id: 'a', fields: { Name: 'lost' } });
  await original.sync();
  await original.stop();

  const hub = await startWarehouseHub(mirroring(place), {
    site: await restore(file, await emptySite(mirroring(place))),
  });
  await hub.stop();
  expect((await place.sql('SELECT NAME FROM DEAL')).flatMap(Object.values)).toEqual(['kept']);
});

test.each([
  [true, 200],
  [false, 401],
])('a session outlasts only a move (move: %s)', async (move, status) => {
  const original = await startTestHub(SETTINGS);
  const { accessToken } = await logIn(original.url, 'crm');
  await original.stop();
  const site = await restore(await backUp(original.site), await emptySite(SETTINGS), { move });
  const hub = await startTestHub(SETTINGS, { site });
  expect((await hub.request('GET', `${REST}/limits`, undefined, as(accessToken))).status).toBe(status);
});
