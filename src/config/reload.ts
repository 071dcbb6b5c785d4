import { isDeepStrictEqual } from 'node:util';
import { messageOf, Problem } from '../model/problem.ts';
import type { Config } from './config.ts';
import { loadConfig } from './load.ts';

/** What a running process cannot change. */
const FIXED: Record<string, (config: Config) => unknown> = {
  'listen.host': ({ listen }) => listen.host,
  'listen.port': ({ listen }) => listen.port,
  'listen.tls': ({ listen }) => [listen.tls !== undefined, listen.tls?.ca !== undefined],
  dataDir: ({ dataDir }) => dataDir,
  kafka: ({ kafka }) => kafka,
  database: ({ database }) => database,
};

/** The config's file as it is now. Throws a `Problem` unless a running hub can switch to it. */
export function reloadedConfig(running: Config): Config {
  try {
    const next = loadConfig(running.file);
    const changed = Object.entries(FIXED).filter(([, read]) => !isDeepStrictEqual(read(running), read(next)));
    if (changed.length > 0)
      throw new Error(`A change to ${changed.map(([name]) => name).join(' and ')} needs a restart.`);
    return next;
  } catch (error) {
    throw new Problem('invalid-config', `${messageOf(error)}\nThe old config is still running.`);
  }
}
