import type { Logger } from 'pino';
import { notificationId } from '../model/ids.ts';
import type { Message } from '../model/message.ts';
import type { Outbox } from '../store/outboxes.ts';
import type { Report } from './courier.ts';

const MOST_NAMED = 10;

/** Tells the operator what a dispatcher has committed. Only the debug level has a line for each message. */
export class DeliveryLog {
  private readonly logger: Logger;
  private down: boolean;

  constructor(
    logger: Logger,
    private readonly outbox: Outbox,
  ) {
    this.logger = logger.child({ destination: outbox.name, channel: outbox.channel });
    this.down = outbox.downSince !== null;
  }

  step({ attempts, results }: Report, downSince: number | null): void {
    const { name } = this.outbox;
    if (this.logger.isLevelEnabled('debug')) this.eachMessage(results);
    const { failure, entries = [] } = results.findLast((result) => result.failure) ?? {};
    if (failure) {
      const requests = attempts.filter((attempt) => attempt.code !== null).length;
      const details = { code: failure.code, requests, messages: entries.length, ...this.named(entries) };
      this.logger.warn(details, `A request to ${name} failed. ${failure.reason}`);
    }
    if (this.down === (downSince !== null)) return;
    this.down = !this.down;
    if (this.down) this.logger.error(`${name} is down. Its messages wait, and it will be probed.`);
    else this.logger.info(`${name} is up again.`);
  }

  /** `known` are those of them that the dispatcher has in hand. An outage ends others without reading them. */
  died(count: number, known: readonly { message: Message }[]): void {
    this.logger.error(
      { count, ...this.named(known) },
      `Messages to ${this.outbox.name} went to the dead-letter queue.`,
    );
  }

  private named(entries: readonly { message: Message }[]): { notificationIds: string[]; replayIds: number[] } {
    const first = entries.slice(0, MOST_NAMED);
    return {
      notificationIds: first.map(({ message }) => notificationId(this.outbox.tag, message.seq)),
      replayIds: first.map(({ message }) => message.replayId),
    };
  }

  private eachMessage(results: Report['results']): void {
    const { name, tag } = this.outbox;
    for (const { entries, failure } of results) {
      for (const { seq, replayId, record } of entries.map(({ message }) => message)) {
        const details = { notificationId: notificationId(tag, seq), replayId, record, code: failure?.code };
        this.logger.debug(details, failure ? `A message to ${name} failed.` : `Delivered a message to ${name}.`);
      }
    }
  }
}
