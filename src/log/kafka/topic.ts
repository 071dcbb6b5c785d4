import type { Cluster } from './cluster.ts';
import type { Request } from './connection.ts';
import { KafkaError } from './kafka-error.ts';

export interface TopicLayout {
  readonly partitions: number;
  readonly replicas: number;
  readonly leader: string;
}

/** Topics share this many connections of each kind to a broker, so that their disk syncs overlap. */
const LANES = 4;

/** Sends requests to whichever broker leads a topic's one partition. */
export class Topic {
  private readonly lane: number;
  private leader?: string;

  constructor(
    readonly cluster: Cluster,
    readonly name: string,
    number: number,
  ) {
    this.lane = number % LANES;
  }

  async layout(): Promise<TopicLayout> {
    const { brokers, topicMetadata } = await this.cluster.sendToAny((broker) => broker.metadata(this.name));
    const partitions = topicMetadata.flatMap((topic) => topic.partitionMetadata);
    const partition = partitions.find(({ partitionId }) => partitionId === 0);
    const addresses = new Map(brokers.map(({ nodeId, host, port }) => [nodeId, `${host}:${port}`]));
    const leader = partition && addresses.get(partition.leader);
    if (!leader) throw new KafkaError('no broker leads the topic at present', { retriable: true });
    this.cluster.learn(partition.replicas.flatMap((id) => addresses.get(id) ?? []));
    return { partitions: partitions.length, replicas: partition.replicas.length, leader };
  }

  /** Retries the request, so it must be safe to repeat. */
  send<Reply>(action: 'append to' | 'read' | 'trim', request: Request<Reply>): Promise<Reply> {
    return this.cluster.retrying(`${action} Kafka topic ${this.name}`, async () => {
      const leader = this.leader ?? (await this.layout()).leader;
      this.leader = leader;
      try {
        return await this.cluster.send(leader, `${action} ${this.lane}`, request);
      } catch (error) {
        this.leader = undefined;
        throw error;
      }
    });
  }
}
