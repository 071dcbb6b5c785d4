import { setTimeout as sleep } from 'node:timers/promises';
import { isKafkaError } from '../../log/kafka/kafka-error.ts';
import type { FetchedPartition } from '../../log/kafka/kafkajs-internals.ts';
import { SECOND } from '../../model/duration.ts';
import type { Services } from '../../operations/services.ts';
import { groupBy } from '../../runtime/collections.ts';
import type { Loop } from '../../runtime/loop.ts';
import type { Position } from '../../store/sources.ts';
import type { SourceIntake } from '../source-intake.ts';
import type { Reading } from '../source-type.ts';
import { committedBatches } from './committed-batches.ts';
import { Inheritance } from './inheritance.ts';
import { type Interpreter, lifeOf } from './interpreter.ts';
import { PartitionPositions } from './partition-positions.ts';
import type { Layout, Partition, SourceTopic } from './source-topic.ts';

const FETCH = { maxWaitTime: SECOND, maxBytes: 4 * 1024 * 1024, partitionBytes: 2 * 1024 * 1024 };
/** What is held in memory before it goes to the log. */
const HAUL = { messages: 8000, bytes: 8 * 1024 * 1024 };
const LAYOUT_CHECK = 3 * SECOND;
const WAITING_PAUSE = 50;

/** What has been read and not yet given to the hub. */
interface Haul {
  readings: Reading[];
  moved: Record<string, Position>;
  bytes: number;
}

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
    return [...groupBy(partitions, ({ leader }) => leader)].map(([leader, led]) =>
      this.readFrom(leader, led, toPresentEnd),
    );
  }

  private async readFrom(leader: string, led: Partition[], toPresentEnd: boolean): Promise<void> {
    const ends = new Map<number, number>();
    const at = (partition: Partition): number => (this.positions.of(partition) as Position).at;
    const isBehind = (partition: Partition): boolean =>
      at(partition) < (ends.get(partition.number) ?? Number.POSITIVE_INFINITY);
    // The first fetch does not wait, so that status is soon right.
    for (let maxWaitTime = 0; this.running && led.some(isBehind); maxWaitTime = FETCH.maxWaitTime) {
      // The broker fills its reply in this order, so each partition gets a turn at the front.
      led.push(...led.splice(0, 1));
      const offsets = led.map((partition): [number, number] => [partition.number, at(partition)]);
      const haul: Haul = { readings: [], moved: {}, bytes: 0 };
      let waits = false;
      for (const fetched of await this.topic.fetch(leader, offsets, { ...FETCH, maxWaitTime })) {
        const partition = this.layout.partitions[fetched.partition] as Partition;
        if (isKafkaError(fetched.error ?? {}, 'OFFSET_OUT_OF_RANGE'))
          await this.positions.recover(partition, at(partition));
        else if (fetched.error) throw this.topic.failure(fetched.error);
        else {
          if (toPresentEnd && !ends.has(partition.number)) ends.set(partition.number, fetched.stableEnd);
          if (!(await this.readPartition(fetched, at(partition), haul))) waits = true;
        }
      }
      await this.deliver(haul);
      await this.intake.setFault();
      this.loop.progress();
      if (waits) await sleep(WAITING_PAUSE);
    }
  }

  /** Gives false if the partition has to wait for another. */
  private async readPartition(fetched: FetchedPartition, from: number, haul: Haul): Promise<boolean> {
    const part = String(fetched.partition);
    const now = this.hub.clock.now();
    const reach = (at: number): void => {
      haul.moved[part] = { at, lag: Math.max(fetched.stableEnd - at, 0), note: this.positions.note };
    };
    let next = from;
    for await (const batch of committedBatches(fetched, from)) {
      for (const message of batch.messages) {
        const oldId = this.interpreter.inheritsFrom(message);
        if (oldId !== undefined || haul.readings.length >= HAUL.messages || haul.bytes >= HAUL.bytes) {
          reach(next);
          await this.deliver(haul);
        }
        const inherited = oldId === undefined ? undefined : await this.inheritance.valuesOf(oldId, part);
        if (oldId !== undefined && !inherited) return false;
        haul.readings.push(this.interpreter.read(message, this.life, part, now, inherited));
        haul.bytes += message.value?.length ?? 0;
        next = message.offset + 1;
      }
      next = batch.next;
    }
    reach(next);
    return true;
  }

  private async deliver(haul: Haul): Promise<void> {
    const { readings, moved } = haul;
    Object.assign(haul, { readings: [], moved: {}, bytes: 0 });
    const differs = ([part, position]: [string, Position]): boolean =>
      JSON.stringify(position) !== JSON.stringify(this.intake.positions[part]);
    if (Object.entries(moved).some(differs)) await this.intake.take(readings, moved);
  }
}
