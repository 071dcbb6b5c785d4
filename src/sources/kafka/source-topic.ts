import type { KafkaSource } from '../../config/sections/sources/kafka.ts';
import { Cluster } from '../../log/kafka/cluster.ts';
import type { Request } from '../../log/kafka/connection.ts';
import { isKafkaError, KafkaError } from '../../log/kafka/kafka-error.ts';
import type { FetchedPartition, FetchLimits } from '../../log/kafka/kafkajs-internals.ts';

export interface Partition {
  readonly number: number;
  readonly leader: string;
}

export interface Layout {
  /** Missing on brokers before Kafka 2.8. */
  readonly id?: string;
  readonly partitions: readonly Partition[];
}

/** A topic of the user's, read with no consumer group. */
export class SourceTopic {
  readonly name: string;
  private readonly cluster: Cluster;

  constructor({ kafka, topic }: KafkaSource) {
    this.name = topic;
    this.cluster = new Cluster(kafka);
  }

  layout(): Promise<Layout> {
    return this.retrying(async () => {
      const [{ brokers, topicMetadata }, id] = await this.cluster.sendToAny((broker) =>
        Promise.all([broker.metadata(this.name), broker.topicId(this.name)]),
      );
      const addresses = new Map(brokers.map(({ nodeId, host, port }) => [nodeId, `${host}:${port}`]));
      this.cluster.learn([...addresses.values()]);
      const partitions = topicMetadata
        .flatMap((topic) => topic.partitionMetadata)
        .map(({ partitionId: number, leader: node }) => {
          const leader = addresses.get(node);
          if (!leader) throw new KafkaError(`no broker leads partition ${number} at present`, { retriable: true });
          return { number, leader };
        });
      return { id, partitions: partitions.sort((a, b) => a.number - b.number) };
    });
  }

  offset({ number, leader }: Partition, at: 'start' | 'end'): Promise<number> {
    return this.send(leader, (broker) => broker.offset(this.name, at, number));
  }

  fetch(leader: string, offsets: readonly [number, number][], limits: FetchLimits): Promise<FetchedPartition[]> {
    return this.send(leader, (broker) => broker.fetchCommitted(this.name, offsets, limits));
  }

  /** Gives a partition's error the words of the others. */
  failure(cause: unknown): KafkaError {
    const what = `Cannot read Kafka topic ${this.name}`;
    if (!isKafkaError(cause, 'TOPIC_AUTHORIZATION_FAILED')) return KafkaError.from(cause, what);
    return new KafkaError(`${what}: the Kafka user needs the rights Describe and Read on it`, { cause });
  }

  close(): void {
    this.cluster.close();
  }

  /** It is not retried, since the leader may have moved. */
  private send<Reply>(leader: string, request: Request<Reply>): Promise<Reply> {
    return this.cluster.send(leader, 'read', request).catch((error) => Promise.reject(this.failure(error)));
  }

  private retrying<Result>(task: () => Promise<Result>): Promise<Result> {
    return this.cluster
      .retrying(`read Kafka topic ${this.name}`, task)
      .catch((error) =>
        Promise.reject(isKafkaError(error, 'TOPIC_AUTHORIZATION_FAILED') ? this.failure(error) : error),
      );
  }
}
