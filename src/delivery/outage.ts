import type { RetryPolicy } from '../config/destination.ts';
import type { Message } from '../model/message.ts';
import type { Transaction } from '../sql/database.ts';
import { restack } from '../store/lanes.ts';
import { expireParked, lastMarkedBy, markOutage, startDeadlines } from '../store/outages.ts';
import { activeTime, type Outbox } from '../store/outboxes.ts';
import { type Parked, parkedAs } from '../store/parked.ts';
import type { Failure } from './transport.ts';

/** A failed probe, which counts as a try for all that was waiting. What it makes dead is dealt with a chunk at a time. */
export class FailedProbe {
  private constructor(
    private readonly failure: Failure,
    private readonly at: number,
    private readonly cutoff: number,
    /** Messages up to this seq have waited out their deadline. */
    readonly expiresUpTo: number,
  ) {}

  static async record(
    tx: Transaction,
    outbox: Outbox,
    failure: Failure,
    policy: RetryPolicy,
    now: number,
  ): Promise<FailedProbe> {
    const at = activeTime(outbox, now);
    const cutoff = at - policy.deadline;
    markOutage(tx, outbox.id, outbox.lastSeq, at);
    return new FailedProbe(failure, at, cutoff, await lastMarkedBy(tx, outbox.id, cutoff));
  }

  deadRow(message: Message): Parked {
    const { code, reason } = this.failure;
    return parkedAs(message, 'dead', { code, reason, firstFailed: this.cutoff });
  }

  /** Applies the probe to some parked messages. Gives how many it touched, and how many of those died. */
  async applyToParked(tx: Transaction, outbox: Outbox): Promise<{ touched: number; died: number }> {
    const [started, dead] = await Promise.all([
      startDeadlines(tx, outbox.id, this.at),
      expireParked(tx, outbox.id, this.cutoff, this.failure),
    ]);
    restack(tx, outbox.id, dead);
    return { touched: started.length + dead.length, died: dead.length };
  }
}
