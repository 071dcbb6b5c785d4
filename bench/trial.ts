import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { generate } from 'selfsigned';
import { messageOf } from '../src/model/problem.ts';
import { freePorts } from '../test/services/free-ports.ts';
import { startKafka } from '../test/services/kafka.ts';
import { startPostgres } from '../test/services/postgres.ts';
import { ServerProcess } from '../test/services/server-process.ts';
import type { Case, Figures } from './cases.ts';
import type { Contender } from './contenders.ts';
import { Driver } from './driver.ts';
import { Listener } from './listener.ts';
import { peakMegabytes } from './process-usage.ts';
import { Tally } from './tally.ts';

export interface TrialOptions {
  readonly scale: number;
  readonly profiles?: string;
}

/** How long a message that is sent twice has to show itself. */
const LINGER = 500;

async function newCertificate(folder: string): Promise<{ cert: string; key: string }> {
  const { cert, private: key } = await generate([{ name: 'commonName', value: 'listener' }], {
    keyType: 'ec',
    algorithm: 'sha256',
    extensions: [{ name: 'subjectAltName', altNames: [{ type: 7, ip: '127.0.0.1' }] }],
  });
  await writeFile(join(folder, 'listener.pem'), cert);
  return { cert, key };
}

/** Runs one case once against one contender, on servers and data that nothing else has used. */
export async function runTrial(benchCase: Case, contender: Contender, options: TrialOptions): Promise<Figures> {
  const folder = await mkdtemp(join(tmpdir(), 'postrider-bench-'));
  const tally = new Tally(benchCase.destinations ?? 1);
  const listener = new Listener(tally, benchCase.overTls && (await newCertificate(folder)));
  const closers: (() => unknown)[] = [() => rm(folder, { recursive: true, force: true }), () => listener.close()];
  try {
    const postgres = contender.needs.includes('postgres') ? await startPostgres() : undefined;
    closers.push(() => postgres?.close());
    const kafka = contender.needs.includes('kafka') ? await startKafka() : undefined;
    closers.push(() => kafka?.close());

    const listenerUrls = await listener.start();
    const [port] = (await freePorts(1)) as [number];
    const profiles = options.profiles && join(options.profiles, `${benchCase.name}-${contender.name}`);
    const place = {
      folder,
      port,
      listenerUrls,
      brokers: kafka?.brokers,
      database: postgres?.url,
      profiles,
      configure: benchCase.configure,
    };
    const [command, ...args] = await contender.command(place);
    const isReady = async (): Promise<boolean> => (await fetch(`http://127.0.0.1:${port}/readyz`)).ok;
    const server = new ServerProcess({ command, args, log: join(folder, 'output.log'), isReady });
    closers.push(() => server.kill());

    const start = async (): Promise<number> => {
      const started = performance.now();
      await server.start();
      return performance.now() - started;
    };
    const readyAfter = await start();
    let peak = 0;
    const restart = async (): Promise<number> => {
      peak = Math.max(peak, peakMegabytes(server.pid));
      await server.stop();
      return start();
    };
    const scale = options.scale * (contender.share ?? 1);
    try {
      const figures = await benchCase.measure(
        new Driver({ port, folder, server, tally, listener, scale, readyAfter, restart }),
      );
      figures['peak MB'] = Math.max(peak, peakMegabytes(server.pid));
      await sleep(LINGER);
      // A profile is written only on an orderly exit.
      if (contender.isHub) await server.stop();
      await tally.complete();
      return figures;
    } catch (cause) {
      throw new Error(`${messageOf(cause)}\nIts output ends:\n${server.output().slice(-3000)}`, { cause });
    }
  } finally {
    for (const close of closers.reverse()) await close();
  }
}
