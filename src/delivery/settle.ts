import type { RetryPolicy } from '../config/destination.ts';
import type { Transaction } from '../sql/database.ts';
import { saveAttempts } from '../store/attempts.ts';
import { demote, promote, restack } from '../store/lanes.ts';
import { firstMarked } from '../store/outages.ts';
import { activeTime, type Outbox } from '../store/outboxes.ts';
import { type Parked, parkedAs, saveParked } from '../store/parked.ts';
import type { Report, Result } from './courier.ts';
import { isUnreachable } from './health.ts';
import { isPastDeadline, retryDelay } from './schedule.ts';
import type { Failure } from './transport.ts';
import type { Entry, Window } from './window.ts';

/** Moves messages out of the window and into `parked`, in one of the dispatcher's transactions. */
export class Settlement {
  private readonly rows: Parked[] = [];
  /** Records whose first message leaves the window for a lane that may already have later ones. */
  private readonly overtaking: string[] = [];

  constructor(
    private readonly tx: Transaction,
    private readonly outbox: Outbox,
    private readonly window: Window,
  ) {}

  async record({ attempts, results, unsent }: Report, policy: RetryPolicy, random: () => number): Promise<void> {
    saveAttempts(this.tx, this.outbox.id, attempts);
    for (const entry of unsent) this.window.close(entry);
    for (const result of results) {
      if (result.failure) await this.failed(result, result.failure, policy, random());
      else this.delivered(result);
    }
  }

  /** Parks a lane's first message as `row`, and the rest behind it. */
  park(entry: Entry, row: Parked): void {
    if (!entry.parked) this.overtaking.push(entry.message.record);
    this.rows.push(row, ...this.window.evict(entry).map(({ message }) => parkedAs(message, 'pending')));
  }

  /** Queues the writes, and gives the rows. */
  save(): readonly Parked[] {
    const { tx, rows } = this;
    const { id } = this.outbox;
    const records = (dead: boolean): string[] => [
      ...new Set(rows.filter((row) => (row.state === 'dead') === dead).map((row) => row.message.record)),
    ];
    demote(tx, id, this.overtaking);
    saveParked(tx, id, rows);
    restack(tx, id, records(true));
    promote(tx, id, records(false));
    return rows;
  }

  private delivered({ entries, at }: Result): void {
    for (const entry of entries) {
      this.window.close(entry);
      if (entry.parked) {
        this.rows.push(parkedAs(entry.message, 'delivered', { attempts: entry.tries.attempts + 1, endedAt: at }));
      }
    }
  }

  /** A batch shares one `chance`, so that it comes due together and is split if it fails again. */
  private async failed({ entries, at }: Result, failure: Failure, policy: RetryPolicy, chance: number): Promise<void> {
    const { tx, outbox } = this;
    const now = activeTime(outbox, at);
    const isProbe = outbox.downSince !== null && entries.length === 1;
    for (const entry of entries) {
      const { message, tries } = entry;
      const marked = isProbe && !entry.parked ? await firstMarked(tx, outbox.id, message.seq) : undefined;
      const firstFailed = tries.firstFailed ?? marked ?? now;
      const failures = tries.failures + 1;
      const dead = isPastDeadline(firstFailed, now, policy);
      const row = parkedAs(message, dead ? 'dead' : 'pending', {
        attempts: tries.attempts + 1,
        failures,
        firstFailed,
        refused: isUnreachable(failure) ? tries.refused : 1,
        due: dead ? null : at + retryDelay(failures, policy, chance, failure.retryAfter),
        code: failure.code,
        reason: failure.reason,
      });
      this.park(entry, row);
    }
  }
}
