import { raiseAlert } from '../../alerts/raise.ts';
import { KafkaError } from '../../log/kafka/kafka-error.ts';
import type { Services } from '../../services/services.ts';
import type { Position } from '../../store/sources.ts';
import type { SourceIntake } from '../source-intake.ts';
import type { Layout, Partition, SourceTopic } from './source-topic.ts';

/** Finds where to read a topic from, and tells an admin when that is not where the source left off. */
export class PartitionPositions {
  /** Saved with each position, to say which topic it belongs to. */
  readonly note: string;

  constructor(
    private readonly hub: Services,
    private readonly intake: SourceIntake,
    private readonly topic: SourceTopic,
    private readonly layout: Layout,
  ) {
    this.note = `${topic.name} ${layout.id ?? ''}`;
  }

  of({ number }: Partition): Position | undefined {
    return this.intake.positions[number];
  }

  /** Forgets the positions in another topic, or in an earlier one of this name. */
  async forgetOtherTopic(): Promise<void> {
    const saved = Object.entries(this.intake.positions);
    const [name, id] = saved[0]?.[1].note?.split(' ') ?? [];
    const shrunk = saved.length > this.layout.partitions.length;
    const recreated = name === this.topic.name && (shrunk || Boolean(id && this.layout.id && id !== this.layout.id));
    if (saved.length === 0 || (name === this.topic.name && !recreated)) return;
    if (recreated) {
      const text = 'was deleted and made again. Whatever the source had not read of the old one is lost.';
      await this.alert(`${text} It reads the new one from its start.`, `${id}`);
    }
    await this.intake.take([], Object.fromEntries(saved.map(([part]) => [part, undefined])));
  }

  /** A partition that is new to the source starts at its earliest retained event. */
  async begin(partitions: readonly Partition[]): Promise<void> {
    const wereAdded = partitions.length < this.layout.partitions.length;
    const positions = await Promise.all(
      partitions.map(async (partition) => {
        const at = await this.topic.offset(partition, 'start');
        if (wereAdded && at > 0) await this.alertTrimmed(partition, 0, at);
        return [partition.number, { at, note: this.note }];
      }),
    );
    await this.intake.take([], Object.fromEntries(positions));
  }

  /** Where to go on after a fetch has found that the partition has no offset `from`. */
  async recover(partition: Partition, from: number): Promise<Position> {
    if ((await this.topic.layout()).id !== this.layout.id) {
      throw new KafkaError(`The Kafka topic ${this.topic.name} was replaced.`, { retriable: true });
    }
    const [start, end] = await Promise.all([
      this.topic.offset(partition, 'start'),
      this.topic.offset(partition, 'end'),
    ]);
    if (from < start) await this.alertTrimmed(partition, from, start);
    else if (from > end) {
      const text = `ends at offset ${end} in partition ${partition.number}, but the source had read to ${from}.`;
      await this.alert(
        `${text} Events may be lost. It reads the partition again.`,
        `${partition.number}-${from}-${end}`,
      );
    } else return { at: from, note: this.note };
    return { at: start, note: this.note };
  }

  private alertTrimmed({ number }: Partition, from: number, start: number): Promise<void> {
    const text = `lost offsets ${from} to ${start - 1} of partition ${number} to retention before the source read them.`;
    return this.alert(`${text} It goes on from ${start}.`, `${number}-${from}-${start}`, start - from);
  }

  private alert(text: string, identity: string, count?: number): Promise<void> {
    const subject = this.intake.source.name;
    const alert = { kind: 'source-gap', subject, text: `The Kafka topic ${this.topic.name} ${text}`, count } as const;
    return raiseAlert(this.hub, alert, `gap-${subject}-${this.layout.id}-${identity}`);
  }
}
