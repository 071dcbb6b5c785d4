import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePorts } from '../../test/services/free-ports.ts';
import { ServerProcess } from '../../test/services/server-process.ts';
import { cpuMilliseconds, peakMegabytes } from '../process-usage.ts';
import { Publisher, publishRequest } from '../publisher.ts';
import type { Server } from './servers.ts';
import { Subscriber } from './subscriber.ts';

export interface Load {
  readonly subscribers: number;
  readonly mode: 'live' | 'replaying';
  readonly events: number;
}

export type Figures = Record<string, number>;

const EVENTS_A_REQUEST = 500;
/** Lets the hub's subscriber finish, so that a replay reads a log at rest. */
const SETTLE = 300;

/** Live, it is timed from the first publish to the last delivery. Replaying, the events are published beforehand. */
async function round(
  server: Server,
  port: number,
  pid: number | undefined,
  load: Load,
  first: number,
): Promise<Figures> {
  const end = first + load.events;
  const requests: Buffer[] = [];
  for (let start = first; start < end; start += EVENTS_A_REQUEST) {
    const length = Math.min(EVENTS_A_REQUEST, end - start);
    requests.push(
      publishRequest(
        port,
        Array.from({ length }, (_, index) => server.event(start + index)),
      ),
    );
  }
  const publish = async (): Promise<void> => {
    const publisher = new Publisher(port);
    for (const request of requests) await publisher.send(request);
    publisher.close();
  };
  const subscribers = Array.from({ length: load.subscribers }, () => new Subscriber(port, server.bayeuxPath));
  const all = (act: (subscriber: Subscriber) => Promise<void>): Promise<unknown> => Promise.all(subscribers.map(act));
  const subscribe = async (): Promise<void> => {
    await all((subscriber) => subscriber.handshake());
    await all((subscriber) => subscriber.subscribe(first));
  };

  const isLive = load.mode === 'live';
  if (isLive || !server.hasLog) await subscribe();
  if (!isLive) await publish().then(() => sleep(SETTLE));
  if (!isLive && server.hasLog) await subscribe();

  const [started, cpu] = [performance.now(), cpuMilliseconds(pid)];
  await Promise.all([isLive && publish(), all((subscriber) => subscriber.receive(first, end))]);
  const deliveries = load.events * load.subscribers;
  const figures = {
    'deliveries/s': (1000 * deliveries) / (performance.now() - started),
    'CPU µs/delivery': (1000 * (cpuMilliseconds(pid) - cpu)) / deliveries,
    'peak MB': peakMegabytes(pid),
  };
  await all((subscriber) => subscriber.disconnect());
  return figures;
}

/** Starts the server on empty data, warms it up with a third of the load, and measures once. */
export async function runTrial(server: Server, load: Load, nodeFlags: string[] = []): Promise<Figures> {
  const folder = await mkdtemp(join(tmpdir(), 'postrider-bench-'));
  const [port] = (await freePorts(1)) as [number];
  // That module reads where the services are as it loads, so it waits until they have started.
  const backend = server.needsServices ? await (await import('../../test/support/backend.ts')).backendSettings() : {};
  const running = new ServerProcess({
    command: process.execPath,
    args: [...nodeFlags, ...(await server.prepare({ folder, port, backend }))],
    log: join(folder, 'output.log'),
    isReady: async () => (await fetch(`http://127.0.0.1:${port}/readyz`)).ok,
  });
  try {
    await running.start();
    const warmUp = Math.ceil(load.events / 3);
    await round(server, port, running.pid, { ...load, events: warmUp }, 0);
    return await round(server, port, running.pid, load, warmUp);
  } finally {
    await running.stop();
    await rm(folder, { recursive: true, force: true });
  }
}
