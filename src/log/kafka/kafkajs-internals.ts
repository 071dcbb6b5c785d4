import { createRequire } from 'node:module';
import type { Socket } from 'node:net';
import type { ConnectionOptions } from 'node:tls';
import type { BrokerMetadata, DescribeConfigResponse, ITopicConfig } from 'kafkajs';
import type { KafkaSettings } from '../../config/config.ts';

// Everything that depends on the inside of kafkajs is in this file, which is why its version is pinned.
// Its producer can report success for messages that it lost, and its consumer needs a group, so the hub uses the layer
// beneath them: one connection, with its authentication, version negotiation and requests.

const require = createRequire(import.meta.url);
const Broker = require('kafkajs/src/broker');
const ConnectionPool = require('kafkajs/src/network/connectionPool');
const RequestQueue = require('kafkajs/src/network/requestQueue');
const Decoder = require('kafkajs/src/protocol/decoder');
const Encoder = require('kafkajs/src/protocol/encoder');
const apiKeys = require('kafkajs/src/protocol/requests/apiKeys');
const { requests } = require('kafkajs/src/protocol/requests');
const { createErrorFromCode } = require('kafkajs/src/protocol/error');
const { createLogger, LEVELS } = require('kafkajs/src/loggers');
const newSocket = require('kafkajs/src/network/socketFactory')();

// Unpatched, each connection re-arms a 1 ms timer for ever. The timer is needed only while a request waits its turn.
const { scheduleCheckPendingRequests } = RequestQueue.prototype;
RequestQueue.prototype.scheduleCheckPendingRequests = function (this: { pending: unknown[] }): void {
  if (this.pending.length > 0) scheduleCheckPendingRequests.call(this);
};

const logger = createLogger({ level: LEVELS.NOTHING, logCreator: () => () => {} });

const PRODUCE_VERSION = 7;
const FETCH_VERSION = 11;
const NEGOTIATED = ['Metadata', 'ListOffsets', 'InitProducerId', 'CreateTopics', 'DescribeConfigs', 'DeleteRecords'];
const ALL_REPLICAS = -1;
const READ_UNCOMMITTED = 0;
const TOPIC_RESOURCE = 2;

export interface SessionOptions {
  readonly host: string;
  readonly port: number;
  readonly tls?: ConnectionOptions;
  readonly sasl?: KafkaSettings['sasl'];
  readonly timeout: number;
  readonly onSocket: (socket: Socket) => void;
}

/** kafkajs wraps the errors of some requests, and the wrapper does not say what the broker did. */
function unwrap(error: { errors?: Error[]; partitions?: { error: Error }[] }): never {
  throw error.errors?.[0] ?? error.partitions?.[0]?.error ?? error;
}

/** Has the `type` and `retriable` of one of Kafka's error codes. */
export function errorOfCode(code: number): Error {
  return createErrorFromCode(code);
}

/** kafkajs's own reply decodes every record. This one stops short of them. */
const fetchResponse = {
  decode(payload: Buffer): { clientSideThrottleTime: number; errorCode: number; end?: number; batches?: Buffer } {
    const reply = new Decoder(payload);
    const head = { clientSideThrottleTime: reply.readInt32(), errorCode: reply.readInt16() };
    reply.forward(4); // session
    if (reply.readInt32() === 0) return { ...head, end: 0 }; // A throttled reply has no topic.
    reply.readString(); // topic
    reply.forward(8); // partition count, partition
    const errorCode = reply.readInt16();
    const end = Number(reply.readInt64());
    reply.forward(16); // last stable offset, start
    reply.forward(16 * Math.max(reply.readInt32(), 0) + 4); // aborted transactions, preferred replica
    return { ...head, errorCode, end, batches: reply.readBytes() };
  },
  parse<Reply extends { errorCode: number }>(reply: Reply): Reply {
    if (reply.errorCode !== 0) throw createErrorFromCode(reply.errorCode);
    return reply;
  },
};

/** The requests that the hub makes of one broker, over one socket, always about partition 0. It never retries. */
export class BrokerSession {
  private readonly broker;
  private readonly connection;
  private readonly timeout: number;

  constructor({ host, port, tls, sasl, timeout, onSocket }: SessionOptions) {
    let socket: Socket | undefined;
    const connectionPool = new ConnectionPool({
      host,
      port,
      logger,
      ssl: tls,
      sasl: sasl && { ...sasl },
      clientId: 'postrider',
      connectionTimeout: timeout,
      // Enforcing it takes a timer that fires ten times a second.
      enforceRequestTimeout: false,
      socketFactory(options: unknown): Socket {
        if (socket) throw new Error('the connection was closed');
        socket = newSocket(options) as Socket;
        onSocket(socket);
        return socket;
      },
    });
    this.timeout = timeout;
    this.broker = new Broker({ connectionPool, logger, allowAutoTopicCreation: false });
    this.connection = connectionPool.pool[0];

    // Bytes from something that is no broker would otherwise throw from a socket event and end the process.
    const processData = this.connection.processData.bind(this.connection);
    this.connection.processData = (data: Buffer): void => {
      try {
        processData(data);
      } catch (cause) {
        socket?.destroy(new Error("the reply is not in Kafka's protocol", { cause }));
      }
    };
  }

  async connect(): Promise<void> {
    await this.broker.connect();
    // kafkajs looks only at the broker's highest version of a request, not at its lowest.
    const spoken: [string, number[]][] = NEGOTIATED.map((name) => [name, requests[name].versions]);
    spoken.push(['Produce', [PRODUCE_VERSION]], ['Fetch', [FETCH_VERSION]]);
    for (const [name, versions] of spoken) {
      const range = this.broker.versions[apiKeys[name]];
      if (!versions.some((version) => range?.minVersion <= version && version <= range?.maxVersion)) {
        throw new Error(`the broker takes no version of the ${name} request that this release can send`);
      }
    }
  }

  /** Of one topic only, so that another topic's trouble cannot fail it. */
  metadata(topic: string): Promise<BrokerMetadata> {
    return this.broker.metadata([topic]);
  }

  async createTopic(topic: ITopicConfig): Promise<void> {
    await this.broker.createTopics({ topics: [topic], timeout: this.timeout }).catch(unwrap);
  }

  async topicSettings(topic: string): Promise<Record<string, string>> {
    const resources = [{ type: TOPIC_RESOURCE, name: topic }];
    const reply: DescribeConfigResponse = await this.broker.describeConfigs({ resources });
    const entries = reply.resources.flatMap((resource) => resource.configEntries);
    return Object.fromEntries(entries.map((entry) => [entry.configName, entry.configValue]));
  }

  async newProducerId(): Promise<bigint> {
    const reply = await this.broker.initProducerId({ transactionalId: null, transactionTimeout: this.timeout });
    return BigInt(reply.producerId);
  }

  /** Gives the offset of the batch's first record once every in-sync replica has it. */
  async produce(topic: string, batch: Buffer): Promise<number> {
    const { request, response } = requests.Produce.protocol({ version: PRODUCE_VERSION })({ acks: ALL_REPLICAS });
    request.encode = (): unknown =>
      new Encoder()
        .writeString(null) // transaction
        .writeInt16(ALL_REPLICAS)
        .writeInt32(this.timeout)
        .writeInt32(1) // topics
        .writeString(topic)
        .writeInt32(1) // partitions
        .writeInt32(0)
        .writeBytes(batch);
    const { topics } = await this.connection.send({ request, response });
    const offset = Number(topics[0]?.partitions[0]?.baseOffset);
    if (!(offset >= 0)) throw new Error('the broker answered without an offset');
    return offset;
  }

  /** Does not wait. Gives at least the whole batch that holds `offset`, unless that is the end. */
  async fetch(topic: string, offset: number, maxBytes: number): Promise<{ end: number; batches: Buffer }> {
    const { request } = requests.Fetch.protocol({ version: FETCH_VERSION })({
      isolationLevel: READ_UNCOMMITTED,
      maxWaitTime: 0,
      minBytes: 0,
      maxBytes,
      rackId: '',
      topics: [{ topic, partitions: [{ partition: 0, fetchOffset: String(offset), maxBytes }] }],
    });
    const { end, batches } = await this.connection.send({ request, response: fetchResponse });
    return { end, batches: batches ?? Buffer.alloc(0) };
  }

  /** Sends a request whose reply the caller reads itself, from after the correlation ID. */
  exchange(name: 'Fetch' | 'Metadata' | 'ListOffsets', version: number, body: Buffer): Promise<Buffer> {
    const encode = (): unknown => new Encoder().writeBuffer(body);
    const request = { apiKey: apiKeys[name], apiVersion: version, apiName: name, encode };
    const response = {
      decode: (payload: Buffer) => ({ payload }),
      parse: ({ payload }: { payload: Buffer }) => payload,
    };
    return this.connection.send({ request, response });
  }

  /** For a time, the first offset that is not older, or -1. */
  async offset(topic: string, at: 'start' | 'end' | number): Promise<number> {
    const timestamp = typeof at === 'number' ? Math.max(Math.ceil(at), 0) : { start: -2, end: -1 }[at];
    const topics = [{ topic, partitions: [{ partition: 0, timestamp }] }];
    const { responses } = await this.broker.listOffsets({ isolationLevel: READ_UNCOMMITTED, topics });
    return Number(responses[0].partitions[0].offset);
  }

  async deleteBefore(topic: string, offset: number): Promise<void> {
    const topics = [{ topic, partitions: [{ partition: 0, offset: String(offset) }] }];
    await this.broker.deleteRecords({ topics }).catch(unwrap);
  }
}
