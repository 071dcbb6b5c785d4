import type { Logger } from 'pino';
import { notificationId } from '../model/ids.ts';
import type { Attempt } from '../store/attempts.ts';
import type { Outbox } from '../store/outboxes.ts';

/** Tells the operator what a dispatcher has committed: a line for each step with failures, not one for each message. */
export class DeliveryLog {
  private readonly logger: Logger;
  private down: boolean;

  constructor(
    logger: Logger,
    private readonly outbox: Outbox,
  ) {
    this.logger = logger.child({ destination: outbox.name });
    this.down = outbox.downSince !== null;
  }

  step(attempts: readonly Attempt[], downSince: number | null): void {
    const { name, tag } = this.outbox;
    const failed = attempts.filter((attempt) => attempt.code !== null);
    const last = failed.at(-1);
    if (last) {
      const notificationIds = last.seqs.slice(0, 10).map((seq) => notificationId(tag, seq));
      const details = { code: last.code, requests: failed.length, messages: last.seqs.length, notificationIds };
      this.logger.warn(details, `A request to ${name} failed. ${last.reason}`);
    }
    if (this.down === (downSince !== null)) return;
    this.down = !this.down;
    if (this.down) this.logger.error(`${name} is down. Its messages wait, and it will be probed.`);
    else this.logger.info(`${name} is up again.`);
  }

  died(count: number): void {
    this.logger.error({ count }, `Messages to ${this.outbox.name} went to the dead-letter queue.`);
  }
}
