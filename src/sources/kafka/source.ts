import type { KafkaSource } from '../../config/sections/sources/kafka.ts';
import { KafkaError } from '../../log/kafka/kafka-error.ts';
import { SECOND } from '../../model/duration.ts';
import type { Loop } from '../../runtime/loop.ts';
import type { Services } from '../../services/services.ts';
import type { SourceIntake } from '../source-intake.ts';
import type { NotUnderstood, Reading, SourceReader, SourceType } from '../source-type.ts';
import { lastValues } from './inheritance.ts';
import { Interpreter } from './interpreter.ts';
import { restoreMessage } from './message.ts';
import { sampleTopic } from './sample.ts';
import { SourceTopic } from './source-topic.ts';
import { TopicReader } from './topic-reader.ts';

/** Leaders move in the ordinary course of things. Trouble shows in status only when it comes again this soon. */
const SETTLING = 10 * SECOND;

class KafkaSourceReader implements SourceReader {
  private readonly interpreter: Interpreter;

  constructor(
    private readonly source: KafkaSource,
    private readonly intake: SourceIntake,
    private readonly hub: Services,
  ) {
    this.interpreter = new Interpreter(source, intake.maps);
  }

  async run(loop: Loop): Promise<void> {
    const topic = new SourceTopic(this.source);
    const close = (): void => topic.close();
    loop.signal.addEventListener('abort', close);
    try {
      for (let failedAt = -SETTLING; loop.running; ) {
        let reached = false;
        try {
          const layout = await topic.layout();
          reached = true;
          await new TopicReader(this.hub, this.intake, this.interpreter, topic, layout, loop).run();
        } catch (error) {
          if (!(error instanceof KafkaError && error.retriable && loop.running)) throw error;
          if (!reached || performance.now() - failedAt < SETTLING) await this.intake.setFault(error.message);
          failedAt = performance.now();
          await loop.idle(SECOND / 2);
        }
      }
    } finally {
      loop.signal.removeEventListener('abort', close);
      close();
    }
  }

  async reread({ part, body }: NotUnderstood): Promise<Reading> {
    const { interpreter, intake, hub } = this;
    const { channel } = interpreter;
    const { message, life } = restoreMessage(body);
    const oldId = interpreter.inheritsFrom(message);
    const inherited = oldId ? lastValues(channel, (await intake.records(channel, [oldId])).get(oldId)) : undefined;
    return interpreter.read(message, life, part, hub.clock.now(), inherited);
  }

  close(): void {}
}

export const kafkaSource: SourceType<KafkaSource> = {
  open: (source, intake, hub) => new KafkaSourceReader(source, intake, hub),
  sample: sampleTopic,
};
