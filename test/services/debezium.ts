import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { freePorts } from './free-ports.ts';
import { installJars } from './maven.ts';
import { ServerProcess } from './server-process.ts';

export interface DebeziumOptions {
  readonly brokers: readonly string[];
  /** The URL of a PostgreSQL database with `wal_level=logical`. */
  readonly database: string;
  readonly topicPrefix: string;
  /** For its settings, offsets and log. */
  readonly folder: string;
}

const JSON_CONVERTER = 'org.apache.kafka.connect.json.JsonConverter';

async function writeProperties(file: string, settings: Record<string, string>): Promise<string> {
  await writeFile(
    file,
    Object.entries(settings).map(([name, value]) => `${name}=${value}\n`),
  );
  return file;
}

/** Starts Debezium's PostgreSQL connector on Kafka Connect. What it writes, and how, is left at the defaults. */
export async function startDebezium({
  brokers,
  database,
  topicPrefix,
  folder,
}: DebeziumOptions): Promise<ServerProcess> {
  const classPath = await installJars(new URL('debezium.pom.xml', import.meta.url));
  const [port] = await freePorts(1);
  const url = new URL(database);
  const worker = await writeProperties(join(folder, 'worker.properties'), {
    'bootstrap.servers': brokers.join(),
    listeners: `http://127.0.0.1:${port}`,
    'key.converter': JSON_CONVERTER,
    'value.converter': JSON_CONVERTER,
    'offset.storage.file.filename': join(folder, 'offsets'),
    'plugin.discovery': 'service_load',
  });
  const connector = await writeProperties(join(folder, 'connector.properties'), {
    name: 'shop',
    'connector.class': 'io.debezium.connector.postgresql.PostgresConnector',
    'plugin.name': 'pgoutput',
    'database.hostname': url.hostname,
    'database.port': url.port,
    'database.user': url.username,
    'database.dbname': url.pathname.slice(1),
    'topic.prefix': topicPrefix,
  });
  const main = 'org.apache.kafka.connect.cli.ConnectStandalone';
  const server = new ServerProcess({
    command: 'java',
    args: ['-Xmx384m', '-XX:TieredStopAtLevel=1', '-cp', classPath, main, worker, connector],
    log: join(folder, 'connect.log'),
    isReady: (output) => output.includes('Starting streaming'),
  });
  await server.start();
  return server;
}
