import { writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { installJars } from '../test/services/maven.ts';
import { run } from '../test/services/run.ts';
import { SECRET } from './publisher.ts';

/** The parts of the hub's config that a case may add to. */
export interface HubConfig {
  objects: Record<string, { fields: Record<string, string>; keys?: object }>;
  destinations: Record<string, object>;
  rules: Record<string, object>;
  retention?: object;
}

/** Where a contender runs. It has `brokers` and `database` if it needs them. */
export interface Place {
  readonly folder: string;
  readonly port: number;
  readonly listenerUrls: readonly string[];
  readonly brokers?: readonly string[];
  readonly database?: string;
  /** The folder for the hub's CPU profiles. */
  readonly profiles?: string;
  readonly configure?: (config: HubConfig) => void;
}

export interface Contender {
  readonly name: string;
  readonly isHub?: true;
  readonly needs: readonly ('kafka' | 'postgres')[];
  /** The part of each case's size that it gets, for one that would take minutes over the whole. */
  readonly share?: number;
  /** Prepares whatever it needs, and gives its command line. */
  command(place: Place): Promise<[string, ...string[]]>;
}

export const BATCH_SIZE = 100;
export const CONCURRENCY = 8;

const pathOf = (relative: string): string => fileURLToPath(new URL(relative, import.meta.url));

function hubConfig({ port, listenerUrls, brokers, database, configure }: Place): HubConfig {
  const destination = {
    type: 'outbound-message',
    object: 'Opportunity',
    batchSize: BATCH_SIZE,
    concurrency: CONCURRENCY,
  };
  const destinations = Object.fromEntries(listenerUrls.map((url, index) => [`erp${index}`, { ...destination, url }]));
  const config = {
    listen: { host: '127.0.0.1', port },
    dataDir: './data',
    kafka: brokers && { brokers },
    database,
    clients: { crm: { secret: SECRET, admin: true } },
    objects: {
      Opportunity: {
        fields: { Name: 'text', StageName: 'text', Amount: 'number', OrderNumber__c: 'text', Description: 'text' },
        keys: { order_number: { fields: ['OrderNumber__c'] } },
      },
    },
    destinations,
    rules: { every_change: { object: 'Opportunity', send: Object.keys(destinations) } },
  };
  configure?.(config);
  return config;
}

const hub: Contender['command'] = async (place) => {
  const config = join(place.folder, 'postrider.yaml');
  await writeFile(config, JSON.stringify(hubConfig(place), null, 2));
  const flags = place.profiles ? ['--cpu-prof', `--cpu-prof-dir=${place.profiles}`] : [];
  return [process.execPath, ...flags, pathOf('../dist/cli/main.js'), 'serve', '--config', config];
};

function peerArgs({ port, listenerUrls, brokers, database }: Place): string[] {
  return [port, listenerUrls[0], brokers ?? '', database].map(String);
}

const camel: Contender['command'] = async (place) => {
  const jars = await installJars(new URL('peers/camel.pom.xml', import.meta.url));
  await run('javac', ['-proc:none', '-cp', jars, '-d', place.folder, pathOf('peers/Camel.java')]);
  return ['java', '-cp', [place.folder, jars].join(delimiter), 'Camel', ...peerArgs(place)];
};

function nodePeer(file: string): Contender['command'] {
  return async (place) => [process.execPath, pathOf(`peers/${file}`), ...peerArgs(place)];
}

export const CONTENDERS: readonly Contender[] = [
  { name: 'embedded', isHub: true, needs: [], command: hub },
  { name: 'cluster', isHub: true, needs: ['kafka', 'postgres'], command: hub },
  { name: 'camel', needs: ['kafka', 'postgres'], command: camel },
  { name: 'kafkajs', needs: ['kafka', 'postgres'], command: nodePeer('kafkajs.js') },
  { name: 'pg-boss', needs: ['postgres'], share: 0.2, command: nodePeer('pg-boss.js') },
];
