import { setTimeout as sleep } from 'node:timers/promises';
import { Router } from 'express';
import type { Client } from '../config/config.ts';
import { SECOND } from '../model/duration.ts';
import { messageOf, Problem } from '../model/problem.ts';
import { status } from '../operations/status.ts';
import { send } from '../runtime/http.ts';
import type { Services } from '../services/services.ts';
import { dueSince } from './due-since.ts';
import type { Metrics } from './metrics.ts';
import { rationed } from './rationed.ts';

const PROBE_PATIENCE = 2 * SECOND;
/** Inside Prometheus's usual timeout of 10 s. */
const SCRAPE_PATIENCE = 8 * SECOND;

function within<T>(patience: number, work: Promise<T>): Promise<T> {
  const late = sleep(patience, undefined, { ref: false }).then(() => Promise.reject(new Error('no answer in time')));
  return Promise.race([work, late]);
}

async function readState(hub: Services, caller: Client): Promise<string> {
  const reading = { status: await status.run(hub, {}, caller), dueSince: await dueSince(hub), at: hub.clock.now() };
  return (await import('./readings.ts')).readingText(reading);
}

/** `/metrics`, `/healthz` and `/readyz` */
export function monitoringFace(hub: Services, metrics: Metrics): Router {
  const state = rationed(20, (caller: Client) => readState(hub, caller));
  // Anyone may probe, so probes share their questions to the log.
  const logAnswers = rationed<void, unknown>(2, async () => [...hub.streams.values()][0]?.log.bounds());

  return Router()
    .get('/healthz', (_request, response) => send(response, 200, 'text/plain', 'ok\n'))
    .get('/readyz', async (_request, response) => {
      await within(PROBE_PATIENCE, logAnswers()).catch(() => {
        throw new Problem('unavailable', 'The event log does not answer. For the cause, see: postrider status');
      });
      send(response, 200, 'text/plain', 'ok\n');
    })
    .get('/metrics', async (request, response) => {
      const caller = hub.gate.byBearer(request);
      if (!caller.admin && !caller.readOnly) {
        throw new Problem('forbidden', `Metrics need an admin or a read-only client, and ${caller.name} is neither.`);
      }
      const stored = await within(SCRAPE_PATIENCE, state(caller)).catch((error) => {
        throw new Problem('unavailable', `The hub cannot read its state: ${messageOf(error)}`);
      });
      const own = await (await metrics.instruments()).text(hub.config);
      send(response, 200, 'text/plain; version=0.0.4', `${stored}\n${own}`);
    });
}
