import { randomBytes } from 'node:crypto';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePorts } from './free-ports.ts';
import { installJars } from './maven.ts';
import { run } from './run.ts';
import { ServerProcess } from './server-process.ts';

type Properties = Readonly<Record<string, string | number | boolean>>;

export interface BrokerPlace {
  /** From 1. */
  readonly id: number;
  readonly port: number;
  /** Its `listeners` property, for one who adds to it. */
  readonly listeners: string;
}

export interface KafkaOptions {
  readonly brokers?: number;
  /** Added to each broker's `server.properties`. */
  readonly properties?: Properties | ((broker: BrokerPlace) => Properties);
  /** Added to `kafka-storage format`, such as `--add-scram`. */
  readonly formatArgs?: readonly string[];
}

export interface KafkaCluster {
  readonly brokers: string[];
  /** In the order of `brokers`. Each is a controller too, so a majority must run. */
  readonly nodes: ServerProcess[];
  /** Ends the brokers and deletes their data. */
  close(): Promise<void>;
}

/** Starts Apache Kafka on loopback. Size limits and group delays keep their defaults, as on users' brokers. */
export async function startKafka({
  brokers = 1,
  properties,
  formatArgs = [],
}: KafkaOptions = {}): Promise<KafkaCluster> {
  const classPath = await installJars(new URL('kafka.pom.xml', import.meta.url));
  const folder = await mkdtemp(join(tmpdir(), 'postrider-kafka-'));
  const ports = await freePorts(2 * brokers);
  const controllers = ports.splice(brokers).map((port) => `127.0.0.1:${port}`);
  const clusterId = randomBytes(16).toString('base64url');
  const nodes: ServerProcess[] = [];

  async function startBroker(port: number, index: number): Promise<void> {
    const id = index + 1;
    const listeners = `PLAINTEXT://127.0.0.1:${port},CONTROLLER://${controllers[index]}`;
    const settings = {
      'process.roles': 'broker,controller',
      'node.id': id,
      'controller.quorum.voters': controllers.map((address, at) => `${at + 1}@${address}`).join(),
      'controller.listener.names': 'CONTROLLER',
      listeners,
      'log.dirs': join(folder, `data-${id}`),
      'offsets.topic.replication.factor': Math.min(brokers, 3),
      'offsets.topic.num.partitions': 1,
      ...(typeof properties === 'function' ? properties({ id, port, listeners }) : properties),
    };
    const file = join(folder, `server-${id}.properties`);
    const lines = Object.entries(settings).map(([name, value]) => `${name}=${value}\n`);
    await writeFile(file, lines);
    const format = ['format', `--cluster-id=${clusterId}`, '--config', file, ...formatArgs];
    await run('java', ['-XX:TieredStopAtLevel=1', '-cp', classPath, 'kafka.tools.StorageTool', ...format]);
    nodes[index] = new ServerProcess({
      command: 'java',
      args: ['-Xmx512m', '-cp', classPath, 'kafka.Kafka', file],
      log: join(folder, `server-${id}.log`),
      isReady: (output) => output.includes('Kafka Server started'),
    });
    await nodes[index].start();
  }

  async function close(): Promise<void> {
    await Promise.all(nodes.map((node) => node.kill()));
    await rm(folder, { recursive: true, force: true });
  }

  const failed = (await Promise.allSettled(ports.map(startBroker))).find((start) => start.status === 'rejected');
  if (failed) {
    await close();
    throw failed.reason;
  }
  return { brokers: ports.map((port) => `127.0.0.1:${port}`), nodes, close };
}
