import { setTimeout as sleep } from 'node:timers/promises';
import { isKafkaError } from '../../log/kafka/kafka-error.ts';
import type { FetchedPartition } from '../../log/kafka/kafkajs-internals.ts';
import { SECOND } from '../../model/duration.ts';
import { groupBy } from '../../runtime/collections.ts';
import type { Loop } from '../../runtime/loop.ts';
import type { Services } from '../../services/services.ts';
import type { SourceIntake } from '../source-intake.ts';
import { committedBatches } from './committed-batches.ts';
import { Haul } from './haul.ts';
import { Inheritance } from './inheritance.ts';
import { type Interpreter, lifeOf } from './interpreter.ts';
import { PartitionPositions } from './partition-positions.ts';
import type { Layout, Partition, SourceTopic } from './source-topic.ts';

const FETCH = { maxWaitTime: SECOND, maxBytes: 2 * 1024 * 1024, partitionBytes: 1024 * 1024 };
const LAYOUT_CHECK = 3 * SECOND;
const WAITING_PAUSE = 50;

/** Reads a topic for as long as its partitions and their leaders stay as they are. */
export class TopicReader {
  private readonly ended = new AbortController();
  private readonly positions: PartitionPositions;
  private readonly inheritance: Inheritance;
  private readonly life: string;

  constructor(
    private readonly hub: Services,
    private readonly intake: SourceIntake,
    private readonly interpreter: Interpreter,
    private readonly topic: SourceTopic,
    private readonly layout: Layout,
    private readonly loop: Loop,
  ) {
    this.positions = new PartitionPositions(hub, intake, topic, layout);
    this.inheritance = new Inheritance(intake, interpreter.channel);
    this.life = lifeOf(topic.name, layout.id);
  }

  async run(): Promise<void> {
    const { partitions } = this.layout;
    await this.positions.forgetOtherTopic();
    const added = partitions.filter((partition) => !this.positions.of(partition));
    if (added.length > 0) {
      // A key that has moved to a new partition has its earlier events in an old one.
      await this.together(
        this.readers(
          partitions.filter((partition) => !added.includes(partition)),
          true,
        ),
      );
      if (this.running) await this.positions.begin(added);
    }
    await this.together([...this.readers(partitions, false), this.watchLayout()]);
  }

  private get running(): boolean {
    return this.loop.running && !this.ended.signal.aborted;
  }

  /** One failure ends them all, and none outlives the call. */
  private async together(tasks: readonly Promise<void>[]): Promise<void> {
    await Promise.all(tasks).catch(async (error) => {
      this.ended.abort();
      await Promise.allSettled(tasks);
      throw error;
    });
  }

  private async watchLayout(): Promise<void> {
    const signal = AbortSignal.any([this.ended.signal, this.loop.signal]);
    while (await sleep(LAYOUT_CHECK, true, { signal }).catch(() => false)) {
      if (JSON.stringify(await this.topic.layout()) !== JSON.stringify(this.layout)) this.ended.abort();
    }
  }

  private readers(partitions: readonly Partition[], toPresentEnd: boolean): Promise<void>[] {
    return [...groupBy(partitions, ({ leader }) => leader)].map(([leader, led]) => {
      const haul = new Haul(this.intake);
      return this.readFrom(leader, led, haul, toPresentEnd).finally(() => haul.sent());
    });
  }

  private async readFrom(leader: string, led: Partition[], haul: Haul, toPresentEnd: boolean): Promise<void> {
    const ends = new Map<number, number>();
    const at = (number: number): number => haul.positionOf(String(number)).at;
    const isBehind = ({ number }: Partition): boolean => at(number) < (ends.get(number) ?? Number.POSITIVE_INFINITY);
    for (let first = true; this.running && led.some(isBehind); first = false) {
      // The broker fills its reply in this order, so each partition gets a turn at the front.
      led.push(...led.splice(0, 1));
      const offsets = led.map(({ number }): [number, number] => [number, at(number)]);
      let waits = false;
      // The first fetch does not wait, so that status is soon right.
      for (const fetched of await this.topic.fetch(leader, offsets, first ? { ...FETCH, maxWaitTime: 0 } : FETCH)) {
        const { partition: number, error } = fetched;
        if (error && !isKafkaError(error, 'OFFSET_OUT_OF_RANGE')) throw this.topic.failure(error);
        if (error) haul.reach(String(number), await this.positions.recover({ number, leader }, at(number)));
        else if (!(await this.readPartition(fetched, at(number), haul))) waits = true;
        if (toPresentEnd && !error && !ends.has(number)) ends.set(number, fetched.stableEnd);
      }
      await haul.send();
      if (first) await this.intake.setFault();
      this.loop.progress();
      if (waits) await sleep(WAITING_PAUSE);
    }
  }

  /** Gives false if the partition has to wait for another. */
  private async readPartition(fetched: FetchedPartition, from: number, haul: Haul): Promise<boolean> {
    const part = String(fetched.partition);
    const now = this.hub.clock.now();
    const reach = (at: number): void =>
      haul.reach(part, { at, lag: Math.max(fetched.stableEnd - at, 0), note: this.positions.note });
    let next = from;
    for await (const batch of committedBatches(fetched, from)) {
      for (const message of batch.messages) {
        const oldId = this.interpreter.inheritsFrom(message);
        if (oldId || haul.isFull) {
          reach(next);
          await haul.send();
        }
        const inherited = oldId ? await haul.sent().then(() => this.inheritance.valuesOf(oldId, part)) : undefined;
        if (oldId && !inherited) return false;
        haul.add(this.interpreter.read(message, this.life, part, now, inherited), message.value?.length ?? 0);
        next = message.offset + 1;
      }
      next = batch.next;
    }
    reach(next);
    return true;
  }
}
